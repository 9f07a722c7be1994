/* Starts a monitor's watch engine, and connects it to the backend's snapshots. */
#include "base/error.h"
#include "monitor/live_source.h"
#include "monitor/state.h"
#include "monitor/status.h"
#include "window/watch/retention.h"

static void offer_snapshot(void *engine, Snapshot *snapshot)
{
    watch_engine_offer(engine, snapshot);
}

static SourceProgress report_progress(void *context)
{
    Monitor *monitor = context;
    g_auto(LiveSourceStatus) sources = {0};
    live_sources_measure(monitor->config.running.sources, &sources);
    SourceProgress progress = monitor->backend->methods->progress(monitor->backend, sources.read);
    if (sources.has_kafka && !lag_is_known(&sources.kafka, progress))
        progress.lag = LAG_UNKNOWN;
    return progress;
}

static bool report_leadership(void *context)
{
    Monitor *monitor = context;
    return monitor->backend->methods->is_leader(monitor->backend);
}

/* A directory may have watches before it has any stories. */
static Snapshot *initial_snapshot(Monitor *monitor, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Snapshot *snapshot = monitor->backend->methods->initial_snapshot(monitor->backend, &cause);
    if (g_error_matches(cause, TIDINGS_ERROR, ERROR_NOT_FOUND) &&
        monitor_check_directory(monitor, NULL))
        return snapshot_new(NULL, 0, NULL, g_free);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return snapshot;
}

WatchEngine *monitor_engine(Monitor *monitor, GError **error)
{
    if (monitor->engine)
        return monitor->engine;
    g_autoptr(Snapshot) snapshot = initial_snapshot(monitor, error);
    if (!snapshot)
        return NULL;
    Backend *backend = monitor->backend;
    bool running = monitor_is_running(monitor);
    monitor->engine_corpus = monitor_corpus(monitor);
    WatchEngineConfig config = {
        .directory = monitor_directory(monitor),
        .corpus = monitor->engine_corpus,
        .retain = monitor->config.redis_retain,
        .raises_alerts = running,
        .sensitivity = monitor->config.sensitivity,
        .progress = running && monitor_has_sources(monitor) ? report_progress : NULL,
        .leads = running && backend->methods->is_leader ? report_leadership : NULL,
        .shards = running && backend->methods->count_watches
                      ? backend->methods->count_watches(backend, monitor->config.redis_retain)
                      : NULL,
        .context = monitor,
    };
    monitor->engine = watch_engine_start(&config, snapshot, error);
    if (monitor->engine && running)
        backend->methods->follow(backend, offer_snapshot, monitor->engine);
    return monitor->engine;
}

void monitor_stop_engine(Monitor *monitor)
{
    if (monitor->engine && monitor_is_running(monitor))
        monitor->backend->methods->follow(monitor->backend, NULL, NULL);
    g_clear_pointer(&monitor->engine, watch_engine_stop);
}

bool monitor_add_watches(Monitor *monitor, const GPtrArray *watches, GError **error)
{
    return monitor_check_prefix(monitor, error) &&
           (watches->len == 0 ||
            watch_list_add(monitor_directory(monitor), monitor_corpus(monitor), watches, error));
}

bool monitor_put_watch(Monitor *monitor, const Watch *watch, WatchPlace place, GError **error)
{
    return monitor_check_prefix(monitor, error) &&
           watch_list_put(monitor_directory(monitor), monitor_corpus(monitor), watch, place, error);
}

/* A running monitor asks its engine, because a cluster's snapshot may have to wait for a shard. */
static bool list_hours(Monitor *monitor, Buffer *hours)
{
    Corpus corpus = monitor_corpus(monitor);
    g_autoptr(Snapshot) snapshot = monitor->engine ? watch_engine_snapshot(monitor->engine, &corpus)
                                                   : initial_snapshot(monitor, NULL);
    g_autoptr(Snapshot) stories = snapshot ? snapshot_fetch(snapshot, NULL) : NULL;
    return stories && retention_list_snapshot_hours(stories, corpus, hours, NULL);
}

bool monitor_remove_watches(Monitor *monitor, const char *const *names, GError **error)
{
    g_auto(Buffer) hours = {0};
    return monitor_check_prefix(monitor, error) &&
           watch_list_remove(monitor_directory(monitor), names,
                             list_hours(monitor, &hours) ? &hours : NULL, error);
}
