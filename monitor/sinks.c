/* Starts and stops the sinks of a monitor's watches, Redis and the webhook, and waits for Redis
 * after a change. */
#include "monitor/state.h"

/* For how long Redis may be unreachable before a flush gives up. */
#define REQUIRED_FLUSH_TIMEOUT (5 * SECOND_MS)
#define OPTIONAL_FLUSH_TIMEOUT SECOND_MS

bool monitor_check_sinks(const Monitor *monitor, GError **error)
{
    RedisConfig config = monitor->config.redis;
    config.directory = monitor_directory(monitor);
    return !config.url || redis_config_check(&config, error);
}

static bool start_publisher(Monitor *monitor, GError **error)
{
    RedisConfig config = monitor->config.redis;
    if (!config.url || monitor->publisher)
        return true;
    config.directory = monitor_directory(monitor);
    config.is_shared = monitor_is_shared(monitor);
    WatchEngine *engine = monitor_engine(monitor, error);
    monitor->publisher = engine ? redis_publisher_start(&config, engine, error) : NULL;
    return monitor->publisher != NULL;
}

/* Of several monitors that see the same stories, only one posts the alerts: the backend's leader
 * if it elects one, and otherwise the monitor that is publishing under the Redis prefix. */
static bool another_monitor_posts_alerts(void *context)
{
    Monitor *monitor = context;
    Backend *backend = monitor->backend;
    if (backend->methods->is_leader)
        return !backend->methods->is_leader(backend);
    return monitor->publisher && redis_publisher_stats(monitor->publisher).standby;
}

static bool start_webhook(Monitor *monitor, GError **error)
{
    WebhookConfig config = monitor->config.webhook;
    if (!config.url && !config.url_file)
        return true;
    config.defers = another_monitor_posts_alerts;
    config.context = monitor;
    monitor->webhook = webhook_start(&config, monitor->engine, error);
    return monitor->webhook != NULL;
}

bool monitor_start_sinks(Monitor *monitor, GError **error)
{
    return start_publisher(monitor, error) && start_webhook(monitor, error);
}

void monitor_stop_sinks(Monitor *monitor)
{
    g_clear_pointer(&monitor->webhook, webhook_stop);
    g_clear_pointer(&monitor->publisher, redis_publisher_stop);
}

/* There is nothing to wait for while another monitor is publishing under the prefix. */
static bool flush_unless_standby(Monitor *monitor, GError **error)
{
    return redis_publisher_stats(monitor->publisher).standby ||
           redis_publisher_flush(monitor->publisher, OPTIONAL_FLUSH_TIMEOUT, error);
}

bool monitor_publish(Monitor *monitor, GError **error)
{
    if (!monitor_is_running(monitor)) {
        monitor->has_unpublished = true;
        return true;
    }
    if (!monitor->backend->methods->refresh(monitor->backend, error) ||
        !watch_engine_sync(monitor->engine, error))
        return false;
    if (!monitor->publisher || flush_unless_standby(monitor, error))
        return true;
    g_prefix_error(error, "Redis will be brought up to date later: ");
    return false;
}

bool monitor_publish_final(Monitor *monitor, bool need_redis, GError **error)
{
    if (!monitor->config.redis.url || !(monitor->has_unpublished || monitor_is_running(monitor)))
        return true;
    bool publish = false;
    if (!monitor->backend->methods->prepare_final_publish(monitor->backend, &publish, error))
        return false;
    if (!publish)
        return true;
    g_autoptr(GError) cause = NULL;
    if (start_publisher(monitor, &cause) &&
        (need_redis ? redis_publisher_flush(monitor->publisher, REQUIRED_FLUSH_TIMEOUT, &cause)
                    : flush_unless_standby(monitor, &cause)))
        return true;
    g_prefix_error(&cause, "the data directory is up to date, but Redis is not: ");
    if (need_redis)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        g_warning("%s", cause->message);
    return !need_redis;
}
