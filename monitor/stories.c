/* Reads and writes a monitor's stories, whether they are in one directory or a cluster's shards. */
#include "monitor/state.h"
#include "base/error.h"
#include "consumer/intake.h"
#include "index/store/chores.h"

static bool configure_windows(Monitor *monitor, WindowConfig *config, GError **error)
{
    const Arguments *arguments = monitor->arguments;
    if (!monitor->tone)
        monitor->tone = tone_model_new(arguments_list(arguments, "lexicon"), error);
    *config = (WindowConfig){
        .directory = monitor->directory,
        .tone = monitor->tone,
        .threads = (unsigned)arguments_integer(arguments, "threads"),
        .memory = (size_t)arguments_integer(arguments, "memory"),
        .flush_every = arguments_integer(arguments, "flush-every"),
        .retain = arguments_integer(arguments, "retain"),
        .one_shot = !monitor_is_running(monitor),
        .on_failure = monitor->options.on_failure,
        .context = monitor->options.context,
    };
    return monitor->tone != NULL;
}

bool monitor_find_cluster(Monitor *monitor, GError **error)
{
    if (!cluster_metadata_exists(monitor->directory))
        return true;
    if (monitor_is_running(monitor) && !monitor->options.node)
        return FAIL(error, ERROR_USAGE, "%s is a cluster's directory; add --cluster",
                    monitor->directory);
    WindowConfig windows;
    if (configure_windows(monitor, &windows, error))
        monitor->cluster = cluster_open(monitor->directory, &windows, error);
    return monitor->cluster != NULL;
}

Cluster *monitor_cluster(const Monitor *monitor)
{
    return monitor->cluster;
}

Window *monitor_window(Monitor *monitor, GError **error)
{
    if (monitor->window)
        return monitor->window;
    if (cluster_metadata_covers(monitor->directory)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "%s is one shard of a cluster; give the folder above it as --data",
                    monitor->directory);
        return NULL;
    }
    g_clear_pointer(&monitor->view, store_view_free);
    WindowConfig config;
    if (!configure_windows(monitor, &config, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    monitor->window = window_open(&config, &cause);
    monitor->locked = g_error_matches(cause, TIDINGS_ERROR, ERROR_UNAVAILABLE);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return monitor->window;
}

static bool read_view(Monitor *monitor, GError **error)
{
    if (!monitor->view && monitor_check_directory(monitor, error))
        monitor->view = store_read(monitor->directory, INT64_MIN, INT64_MAX, error);
    return monitor->view != NULL;
}

static Corpus kind_of(Monitor *monitor)
{
    if (monitor->cluster)
        return cluster_metadata(monitor->cluster)->corpus;
    if (monitor->window)
        return store_corpus(window_store(monitor->window));
    return read_view(monitor, NULL) ? monitor->view->corpus : CORPUS_UNDECIDED;
}

Corpus monitor_corpus(Monitor *monitor)
{
    return kind_of(monitor) == CORPUS_NGRAMS ? CORPUS_NGRAMS : CORPUS_STORIES;
}

Snapshot *monitor_snapshot(Monitor *monitor, GError **error)
{
    if (monitor->cluster)
        return cluster_snapshot(monitor->cluster, true, error);
    if (monitor->window)
        return store_snapshot(window_store(monitor->window));
    return read_view(monitor, error) ? snapshot_ref(monitor->view->snapshot) : NULL;
}

json_t *monitor_reject_counts(Monitor *monitor)
{
    if (monitor->cluster) {
        g_auto(ClusterSummary) summary = cluster_summary(monitor->cluster);
        return json_incref(summary.reject_counts);
    }
    return monitor->window ? store_reject_counts(window_store(monitor->window))
                           : json_deep_copy(monitor->view->reject_counts);
}

bool monitor_set_corpus(Monitor *monitor, Corpus corpus, GError **error)
{
    if (monitor->cluster)
        return cluster_metadata_settle(monitor->directory, &(ClusterMetadata){.corpus = corpus},
                                       error);
    Window *window = monitor_window(monitor, error);
    if (!window)
        return false;
    if (monitor->engine && corpus != monitor->engine_corpus && kind_of(monitor) == CORPUS_UNDECIDED)
        return FAIL(error, ERROR_USAGE,
                    "the running monitor expects stories; start it with --input ngrams");
    return store_set_corpus(window_store(window), corpus, error);
}

bool monitor_replay(Monitor *monitor, InputFormat *input_format, const ReplaySource *source,
                    const ReplayObserver *observer, WindowCounts *summary, GError **error)
{
    if (!monitor->cluster)
        return replay_into_window(monitor->window, input_format, source, observer, summary, error);
    ReplayCourier courier = cluster_courier(monitor->cluster);
    return replay_by_courier(&courier, input_format, source, observer, summary, error);
}

bool monitor_ingest(Monitor *monitor, InputFormat *input_format, Slice message, const char *origin,
                    WindowCounts *summary, GError **error)
{
    if (!monitor->cluster)
        return intake_message(monitor->window, input_format, message, origin, summary, error);
    ReplayCourier courier = cluster_courier(monitor->cluster);
    g_auto(ShardBatches) shard_batches = shard_batches_new(courier.shards);
    intake_sort_message(&shard_batches, input_format, message, origin);
    *summary = (WindowCounts){0};
    return courier.deliver(courier.context, &shard_batches, summary, error);
}

json_t *monitor_do_chore(Monitor *monitor, const json_t *request, GError **error)
{
    if (monitor->cluster)
        return cluster_do_chore(monitor->cluster, request, error);
    /* Opening a window would turn any folder into a data directory. */
    if (!monitor->window && !read_view(monitor, error))
        return NULL;
    Window *window = monitor_window(monitor, error);
    return window ? store_do_chore(window_store(window), request, error) : NULL;
}

CheckReport *monitor_check(Monitor *monitor, bool repair, GError **error)
{
    if (monitor->cluster)
        return cluster_check(monitor->cluster, repair, error);
    Store *running = monitor_is_running(monitor) ? window_store(monitor->window) : NULL;
    return repair ? store_repair(monitor->directory, running, error)
                  : store_check(monitor->directory, error);
}
