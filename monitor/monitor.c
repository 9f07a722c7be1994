/* Wires a monitor's watches and sinks to its stories, and reports on the whole. */
#include "api/command/command.h"
#include "monitor/state.h"
#include "base/error.h"

#define REDIS_PATIENCE_NEEDED (5 * SECOND_MS)
#define REDIS_PATIENCE_WISHED SECOND_MS

static RedisConfig redis_config(const Monitor *monitor)
{
    return (RedisConfig){
        .url = monitor->redis_url,
        .password = arguments_text(monitor->arguments, "redis-password"),
        .password_file = arguments_text(monitor->arguments, "redis-password-file"),
        .prefix = arguments_text(monitor->arguments, "redis-prefix"),
        .directory = monitor->directory,
        .is_shared = monitor->cluster != NULL,
    };
}

static void follow(void *engine, Snapshot *snapshot)
{
    watch_engine_offer(engine, snapshot);
}

static void set_follower(Monitor *monitor, StoreFollower follower)
{
    if (monitor->cluster)
        cluster_follow(monitor->cluster, follower, monitor->engine);
    else if (monitor->window)
        store_follow(window_store(monitor->window), follower, monitor->engine);
}

static bool monitor_free(Monitor *monitor, GError **error)
{
    g_clear_pointer(&monitor->webhook, webhook_stop);
    g_clear_pointer(&monitor->publisher, redis_publisher_stop);
    set_follower(monitor, NULL);
    g_clear_pointer(&monitor->engine, watch_engine_stop);
    bool closed = monitor->cluster ? cluster_close(monitor->cluster, error)
                                   : !monitor->window || window_close(monitor->window, error);
    g_clear_pointer(&monitor->tone, tone_model_free);
    g_clear_pointer(&monitor->view, store_view_free);
    kafka_status_clear(&monitor->last_status);
    pthread_mutex_destroy(&monitor->lock);
    g_free(monitor->directory);
    g_free(monitor->redis_url);
    g_free(monitor);
    return closed;
}

static Monitor *monitor_create(const Arguments *arguments, const MonitorOptions *options,
                               gint64 started, GError **error)
{
    const Parameter *redis = arguments_parameter(arguments, "redis");
    const char *url =
        redis && !(redis->flags & PARAMETER_IDLE) ? arguments_text(arguments, "redis") : NULL;
    Monitor *monitor = g_new0(Monitor, 1);
    pthread_mutex_init(&monitor->lock, NULL);
    monitor->arguments = arguments;
    monitor->options = *options;
    monitor->started = started;
    monitor->directory =
        g_strdup(options->directory ? options->directory : arguments_text(arguments, "data"));
    monitor->redis_url = g_strdup(options->redis ? options->redis : url);
    RedisConfig config = redis_config(monitor);
    bool must_exist = arguments_command(arguments)->access == ACCESS_WRITE;
    if ((!config.url || redis_config_check(&config, error)) &&
        sensitivity_parse(arguments_text(arguments, "sensitivity"), &monitor->sensitivity, error) &&
        (!must_exist || monitor_check_directory(monitor, error)) &&
        monitor_find_cluster(monitor, error))
        return monitor;
    monitor_free(monitor, NULL);
    return NULL;
}

Monitor *monitor_new(const Arguments *arguments, GError **error)
{
    return monitor_create(arguments, &(MonitorOptions){0}, 0, error);
}

const char *monitor_directory(const Monitor *monitor)
{
    return monitor->directory;
}

bool monitor_is_running(const Monitor *monitor)
{
    return monitor->started != 0;
}

bool monitor_has_option(const Monitor *monitor, const char *name)
{
    return strcmp(name, "redis") == 0 ? monitor->redis_url != NULL
                                      : arguments_given(monitor->arguments, name);
}

bool monitor_was_locked(const Monitor *monitor)
{
    return monitor->locked;
}

bool monitor_check_directory(const Monitor *monitor, GError **error)
{
    return g_file_test(monitor->directory, G_FILE_TEST_IS_DIR) ||
           FAIL(error, ERROR_NOT_FOUND,
                "there is no data directory %s; name one with --data, or make one with "
                "'tidings replay' or 'tidings run'",
                monitor->directory);
}

/* Fills `status`, and says whether queries see all that waited in Kafka at the start. */
static bool consumer_status(Monitor *monitor, KafkaStatus *status)
{
    pthread_mutex_lock(&monitor->lock);
    if (monitor->consumer)
        kafka_consumer_status(monitor->consumer, status);
    else
        *status = (KafkaStatus){.lag = monitor->last_status.lag,
                                .caught_up = monitor->last_status.caught_up};
    if (status->caught_up && !monitor->read_to_end) {
        monitor->read_to_end = true;
        monitor->backlog = window_submitted(monitor->window);
    }
    bool caught_up =
        monitor->read_to_end && window_statistics(monitor->window).visible >= monitor->backlog;
    pthread_mutex_unlock(&monitor->lock);
    return caught_up;
}

static SourceProgress cluster_progress(void *monitor)
{
    g_auto(ClusterSummary) summary = cluster_summary(monitor_cluster(monitor));
    return (SourceProgress){summary.lag, summary.caught_up && !summary.problem};
}

static bool leads_cluster(void *monitor)
{
    return cluster_is_led_here(monitor_cluster(monitor));
}

static bool leaves_alerts_to_another(void *context)
{
    Monitor *monitor = context;
    if (monitor->cluster)
        return !leads_cluster(monitor);
    return monitor->publisher && redis_publisher_stats(monitor->publisher).standby;
}

static SourceProgress feed_progress(void *monitor)
{
    g_auto(KafkaStatus) status = {0};
    bool caught_up = consumer_status(monitor, &status);
    return (SourceProgress){status.lag, caught_up};
}

void monitor_attach(Monitor *monitor, KafkaConsumer *consumer)
{
    pthread_mutex_lock(&monitor->lock);
    if (monitor->consumer) {
        kafka_status_clear(&monitor->last_status);
        kafka_consumer_status(monitor->consumer, &monitor->last_status);
    }
    monitor->consumer = consumer;
    pthread_mutex_unlock(&monitor->lock);
}

/* A directory may have watches before it has any stories, and a node before all shards answer. */
static Snapshot *snapshot_for_watches(Monitor *monitor, GError **error)
{
    if (monitor->options.node)
        return snapshot_new(NULL, 0, NULL, g_free);
    g_autoptr(GError) cause = NULL;
    Snapshot *snapshot = monitor_snapshot(monitor, &cause);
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
    g_autoptr(Snapshot) snapshot = snapshot_for_watches(monitor, error);
    if (!snapshot)
        return NULL;
    monitor->engine_corpus = monitor_corpus(monitor);
    WatchEngineConfig config = {
        .directory = monitor->directory,
        .corpus = monitor->engine_corpus,
        .retain = arguments_integer(monitor->arguments, "redis-retain"),
        .sensitivity = monitor->sensitivity,
        .progress = monitor->options.consumes ? feed_progress : NULL,
        .context = monitor,
    };
    if (monitor->options.node) {
        config.progress = cluster_progress;
        config.leads = leads_cluster;
    }
    monitor->engine = watch_engine_start(&config, snapshot, error);
    if (monitor->engine && monitor_is_running(monitor))
        set_follower(monitor, follow);
    return monitor->engine;
}

static bool start_publisher(Monitor *monitor, GError **error)
{
    RedisConfig config = redis_config(monitor);
    if (config.url && !monitor->publisher && monitor_engine(monitor, error))
        monitor->publisher = redis_publisher_start(&config, monitor->engine, error);
    return !config.url || monitor->publisher;
}

static bool start_webhook(Monitor *monitor, GError **error)
{
    WebhookConfig config = {
        .url = arguments_text(monitor->arguments, "webhook"),
        .url_file = arguments_text(monitor->arguments, "webhook-file"),
        .defers = leaves_alerts_to_another,
        .context = monitor,
    };
    if (!config.url && !config.url_file)
        return true;
    monitor->webhook = webhook_start(&config, monitor->engine, error);
    return monitor->webhook != NULL;
}

char *monitor_where_from(const Arguments *arguments)
{
    const char *const *parts = arguments_list(arguments, "where");
    if (!parts[0] || !parts[1])
        return g_strdup(parts[0]);
    g_autofree char *joined = g_strjoinv(") (", (char **)parts);
    return g_strconcat("(", joined, ")", NULL);
}

bool monitor_add_watches(Monitor *monitor, const Arguments *arguments, GError **error)
{
    g_autofree char *where = monitor_where_from(arguments);
    g_autoptr(GPtrArray) watches = watch_array_new();
    for (const char *const *option = arguments_list(arguments, "watch"); *option; option++) {
        Watch *watch = watch_from_option(*option, where, error);
        if (!watch)
            return false;
        g_ptr_array_add(watches, watch);
    }
    if (watches->len == 0)
        return !where || FAIL(error, ERROR_USAGE,
                              "here --where narrows each --watch, and there is none; it does not "
                              "filter what is indexed");
    return watch_list_add(monitor->directory, monitor_corpus(monitor), watches, error);
}

Monitor *monitor_start(const Arguments *arguments, const MonitorOptions *options, GError **error)
{
    Monitor *monitor = monitor_create(arguments, options, g_get_monotonic_time(), error);
    if (!monitor)
        return NULL;
    if ((monitor->cluster || monitor_window(monitor, error)) &&
        (!options->ngrams || monitor_set_corpus(monitor, CORPUS_NGRAMS, error)) &&
        monitor_add_watches(monitor, arguments, error) && monitor_engine(monitor, error) &&
        start_publisher(monitor, error) && start_webhook(monitor, error))
        return monitor;
    monitor_free(monitor, NULL);
    return NULL;
}

/* Waits for Redis, unless the publisher knows already that it would wait in vain. */
static bool flush_if_possible(Monitor *monitor, GError **error)
{
    RedisStats redis = redis_publisher_stats(monitor->publisher);
    return redis.standby || redis_publisher_flush(monitor->publisher, REDIS_PATIENCE_WISHED, error);
}

/* A window tells the watches of each change by itself, but a cluster must be looked at. */
static bool look_at_cluster(Monitor *monitor, GError **error)
{
    if (!monitor->cluster)
        return true;
    g_autoptr(Snapshot) snapshot = cluster_snapshot(monitor->cluster, false, error);
    return snapshot != NULL;
}

void monitor_publish(Monitor *monitor, Rows *rows)
{
    g_autoptr(GError) cause = NULL;
    if (!monitor_is_running(monitor)) {
        monitor->unpublished = true;
        g_clear_pointer(&monitor->view, store_view_free);
    } else if (!look_at_cluster(monitor, &cause) || !watch_engine_settle(monitor->engine, &cause)) {
        rows_note(rows, "%s", cause->message);
    } else if (monitor->publisher && !flush_if_possible(monitor, &cause)) {
        rows_note(rows, "Redis will be brought up to date later: %s", cause->message);
    }
}

static bool publish_last(Monitor *monitor, bool need_redis, GError **error)
{
    if (!monitor->redis_url || !(monitor->unpublished || monitor_is_running(monitor)))
        return true;
    /* While any node runs, Redis is its business. */
    if (monitor->cluster &&
        (!cluster_is_stopped(monitor->cluster) || !look_at_cluster(monitor, NULL)))
        return true;
    Window *window = monitor->window;
    if (window && !window_wait_durable(window, window_submitted(window), WINDOW_FOREVER, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (start_publisher(monitor, &cause) &&
        (need_redis ? redis_publisher_flush(monitor->publisher, REDIS_PATIENCE_NEEDED, &cause)
                    : flush_if_possible(monitor, &cause)))
        return true;
    g_prefix_error(&cause, "the data directory is up to date, but Redis is not: ");
    if (need_redis)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        g_warning("%s", cause->message);
    return !need_redis;
}

bool monitor_close(Monitor *monitor, bool need_redis, GError **error)
{
    bool published = publish_last(monitor, need_redis, error);
    return monitor_free(monitor, published ? error : NULL) && published;
}

static void measure_node(Monitor *monitor, MonitorStatus *status)
{
    g_auto(ClusterSummary) summary = cluster_summary(monitor->cluster);
    cluster_measure(monitor->cluster, &status->window, &status->store);
    node_status(monitor->options.node, &status->kafka);
    status->store.stories = summary.stories;
    status->kafka.lag = MAX(status->kafka.lag, summary.lag);
    status->caught_up = summary.caught_up;
    status->missing_shard = g_steal_pointer(&summary.problem);
}

static void measure_window(Monitor *monitor, MonitorStatus *status)
{
    status->window = window_statistics(monitor->window);
    status->store = store_statistics(window_store(monitor->window));
    status->caught_up = !status->consumes || consumer_status(monitor, &status->kafka);
    g_autoptr(GError) failure = NULL;
    if (!window_is_healthy(monitor->window, &failure))
        status->failure = g_strdup(failure->message);
}

void monitor_status(Monitor *monitor, MonitorStatus *status)
{
    *status = (MonitorStatus){
        .uptime_seconds = (double)(g_get_monotonic_time() - monitor->started) / G_TIME_SPAN_SECOND,
        .watches = watch_engine_stats(monitor->engine),
        .consumes = monitor->options.consumes,
        .publishes = monitor->publisher != NULL,
        .alerts_webhook = monitor->webhook != NULL,
    };
    (monitor->cluster ? measure_node : measure_window)(monitor, status);
    if (monitor->publisher)
        status->redis = redis_publisher_stats(monitor->publisher);
    if (monitor->webhook)
        status->webhook = webhook_stats(monitor->webhook);
}

void monitor_status_clear(MonitorStatus *status)
{
    kafka_status_clear(&status->kafka);
    g_clear_pointer(&status->failure, g_free);
    g_clear_pointer(&status->missing_shard, g_free);
}
