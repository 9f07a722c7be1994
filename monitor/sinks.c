/* Starts and stops the sinks of a monitor's watches, Redis and the webhooks, and waits for Redis
 * after a change. */
#include "base/error.h"
#include "monitor/state.h"
#include "window/watch/rows.h"

/* For how long Redis may be unreachable before a flush gives up. */
#define REQUIRED_FLUSH_TIMEOUT (5 * SECOND_MS)
#define OPTIONAL_FLUSH_TIMEOUT SECOND_MS

bool monitor_prepare_sinks(Monitor *monitor, GError **error)
{
    if (monitor_is_running(monitor)) {
        monitor->destinations_since = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
        monitor->destinations = destinations_read(&monitor->config.webhooks, error);
        if (!monitor->destinations)
            return false;
    }
    RedisConfig *config = &monitor->config.redis;
    if (!config->url)
        return true;
    config->directory = monitor_directory(monitor);
    if (!monitor_is_running(monitor))
        config->topics = NULL;
    monitor->ownership = ownership_new(config);
    return redis_config_check(config, error);
}

/* A single command's monitor lends its own backend. A monitor that is starting has none yet, so a
 * read-only one is opened for the purpose. */
static Monitor *open_reader(Monitor *monitor)
{
    if (monitor->backend)
        return monitor;
    return monitor_new(&(MonitorConfig){.storage = monitor->config.storage}, NULL);
}

static Snapshot *read_stories(void *context, Corpus *corpus)
{
    Monitor *reader = open_reader(context);
    if (!reader)
        return NULL;
    Snapshot *snapshot = monitor_snapshot(reader, NULL);
    *corpus = monitor_corpus(reader);
    if (reader != context)
        monitor_close(reader, false, NULL);
    return snapshot;
}

bool monitor_check_prefix(Monitor *monitor, GError **error)
{
    if (!monitor->ownership || monitor->prefix_checked)
        return true;
    const DirectoryContents contents = {read_stories, monitor, monitor->config.running.watches};
    monitor->prefix_checked = redis_prefix_check(&monitor->config.redis, monitor->ownership,
                                                 &contents, monitor_is_running(monitor), error);
    return monitor->prefix_checked;
}

static bool start_publisher(Monitor *monitor, GError **error)
{
    if (!monitor->ownership || monitor->publisher)
        return true;
    RedisConfig *config = &monitor->config.redis;
    config->is_shared = monitor_is_shared(monitor);
    WatchEngine *engine = monitor_engine(monitor, error);
    if (engine)
        monitor->publisher = redis_publisher_start(config, monitor->ownership, engine, error);
    return monitor->publisher != NULL;
}

/* Of several monitors that see the same stories, only one posts the alerts: the backend's leader
 * if it elects one, and otherwise the monitor that is publishing under the Redis prefix. A
 * monitor that was refused the prefix is no standby, and posts its own. So does a standby that has
 * yet to catch up while nobody holds the lease. */
static bool another_monitor_posts_alerts(void *context)
{
    Monitor *monitor = context;
    Backend *backend = monitor->backend;
    if (backend->methods->is_leader)
        return !backend->methods->is_leader(backend);
    if (!monitor->publisher)
        return false;
    RedisStats stats = redis_publisher_stats(monitor->publisher);
    return stats.standby && stats.lease_is_held;
}

bool monitor_start_sinks(Monitor *monitor, GError **error)
{
    if (!start_publisher(monitor, error))
        return false;
    const WebhooksConfig config = {.destinations = monitor->destinations,
                                   .directory = monitor_directory(monitor),
                                   .since = monitor->destinations_since,
                                   .is_shared = monitor_is_shared(monitor),
                                   .defers = another_monitor_posts_alerts,
                                   .context = monitor};
    monitor->webhooks = webhooks_start(&config, monitor->engine);
    return true;
}

GPtrArray *monitor_destinations(const Monitor *monitor)
{
    return monitor->destinations;
}

void monitor_stop_sinks(Monitor *monitor)
{
    g_clear_pointer(&monitor->webhooks, webhooks_stop);
    g_clear_pointer(&monitor->destinations, g_ptr_array_unref);
    g_clear_pointer(&monitor->publisher, redis_publisher_stop);
    g_clear_pointer(&monitor->ownership, ownership_free);
    g_clear_pointer(&monitor->removed_watches, g_strfreev);
}

/* There is nothing to wait for while another monitor is publishing the same data. */
static bool flush_unless_standby(Monitor *monitor, FlushDepth depth, GError **error)
{
    RedisStats stats = redis_publisher_stats(monitor->publisher);
    if (stats.refused)
        return FAIL(error, ERROR_FAILED, "%s", stats.error);
    return stats.standby ||
           redis_publisher_flush(monitor->publisher, depth, OPTIONAL_FLUSH_TIMEOUT, error);
}

/* One watch that cannot be counted does not keep the others from being published. */
static bool wait_and_flush(Monitor *monitor, const WatchWait *wait, FlushDepth depth,
                           GError **error)
{
    g_autoptr(GError) engine_error = NULL;
    watch_engine_wait(monitor->engine, wait, &engine_error);
    bool flushed = !monitor->publisher ||
                   (depth == FLUSH_EVERYTHING ? redis_publisher_flush(monitor->publisher, depth,
                                                                      REQUIRED_FLUSH_TIMEOUT, error)
                                              : flush_unless_standby(monitor, depth, error));
    if (flushed && engine_error)
        g_propagate_error(error, g_error_copy(engine_error));
    return flushed && !engine_error;
}

static bool publish_change(Monitor *monitor, const WatchWait *wait, FlushDepth depth,
                           GError **error)
{
    if (!monitor_is_running(monitor)) {
        monitor->has_unpublished = true;
        return true;
    }
    if (!monitor->backend->methods->refresh(monitor->backend, error))
        return false;
    if (wait_and_flush(monitor, wait, depth, error))
        return true;
    if (monitor->publisher)
        g_prefix_error(error, "Redis will be brought up to date later: ");
    return false;
}

bool monitor_publish(Monitor *monitor, GError **error)
{
    if (!publish_change(monitor, &(WatchWait){.background = BACKGROUND_WAIT_BRIEFLY}, FLUSH_ROWS,
                        error))
        return false;
    size_t loading = monitor_is_running(monitor) ? watch_engine_stats(monitor->engine).loading : 0;
    return loading == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "%zu %s still being counted, and will follow", loading,
                loading == 1 ? "watch is" : "watches are");
}

bool monitor_publish_added(Monitor *monitor, const GPtrArray *watches, const atomic_bool *cancelled,
                           char **notice, GError **error)
{
    const WatchWait wait = {
        .background = BACKGROUND_SKIP, .watches = watches, .cancelled = cancelled};
    bool published = publish_change(monitor, &wait, FLUSH_ROWS, error);
    /* In a single command, the publisher's log says so. */
    if (monitor->publisher)
        *notice = watch_engine_describe_shortening(monitor->engine, watches);
    return published;
}

bool monitor_publish_listed(Monitor *monitor, GError **error)
{
    return publish_change(monitor, &(WatchWait){.background = BACKGROUND_SKIP}, FLUSH_LIST, error);
}

bool monitor_publish_removed(Monitor *monitor, const char *const *names, GError **error)
{
    if (monitor_is_running(monitor))
        return monitor_publish_listed(monitor, error);
    monitor->removed_watches = g_strdupv((char **)names);
    return true;
}

/* Removing watches changes no other's rows, so they are counted only if Redis needs more. */
static bool removal_is_enough(Monitor *monitor)
{
    const DirectoryContents contents = {.read = read_stories, .context = monitor};
    return monitor->removed_watches &&
           redis_prefix_remove_watches(&monitor->config.redis, monitor->ownership, &contents,
                                       (const char *const *)monitor->removed_watches) &&
           !monitor->has_unpublished && !monitor->config.redis_retain;
}

bool monitor_publish_final(Monitor *monitor, bool need_redis, GError **error)
{
    bool has_changes =
        monitor_is_running(monitor) || monitor->has_unpublished || monitor->removed_watches;
    if (!monitor->ownership || !has_changes)
        return true;
    bool publish = false;
    if (!monitor->backend->methods->prepare_final_publish(monitor->backend, &publish, error))
        return false;
    if (!publish || removal_is_enough(monitor))
        return true;
    /* A monitor that is told to stop leaves long counts and old stream entries to its next start.
     */
    const WatchWait wait = {.background = need_redis ? BACKGROUND_WAIT : BACKGROUND_WAIT_BRIEFLY};
    g_autoptr(GError) cause = NULL;
    if (start_publisher(monitor, &cause) &&
        wait_and_flush(monitor, &wait, need_redis ? FLUSH_EVERYTHING : FLUSH_ROWS, &cause))
        return true;
    g_prefix_error(&cause, "the data directory is up to date, but Redis is not: ");
    if (need_redis)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        g_warning("%s", cause->message);
    return !need_redis;
}
