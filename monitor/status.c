#include "monitor/status.h"

#include "monitor/live_source.h"
#include "monitor/state.h"

void monitor_status(Monitor *monitor, MonitorStatus *status)
{
    /* `status` takes over what these two own. */
    LiveSourceStatus sources;
    live_sources_measure(monitor->config.running.sources, &sources);
    BackendStatus backend = monitor->backend->methods->status(monitor->backend, sources.read);
    *status = (MonitorStatus){
        .uptime_seconds = (double)(g_get_monotonic_time() - monitor->started) / G_TIME_SPAN_SECOND,
        .window = backend.window,
        .store = backend.store,
        .failure = backend.failure,
        .missing_shard = backend.missing_shard,
        .has_sources = monitor_has_sources(monitor),
        .lag = backend.progress.lag,
        .caught_up = !monitor_has_sources(monitor) || backend.progress.caught_up,
        .kafka = sources.kafka,
        .watches = watch_engine_stats(monitor->engine),
        .has_redis = monitor->publisher != NULL,
        .has_webhook = monitor->webhook != NULL,
    };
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
