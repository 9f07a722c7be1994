#include "monitor/status.h"

#include "consumer/reject_streaks.h"
#include "monitor/live_source.h"
#include "monitor/state.h"

/* `notices` are those of all nodes, which repeat this one's. It may be NULL. */
static GPtrArray *list_rejected_topics(const KafkaStatus *kafka, const char *notices)
{
    g_autofree char *own = reject_streak_problems(kafka);
    g_autofree char *text = g_strconcat(own, notices, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    GPtrArray *distinct = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++) {
        if (**line && !g_ptr_array_find_with_equal_func(distinct, *line, g_str_equal, NULL))
            g_ptr_array_add(distinct, g_strdup(*line));
    }
    return distinct;
}

void monitor_status(Monitor *monitor, MonitorStatus *status)
{
    /* `status` takes over what these two own. */
    LiveSourceStatus sources;
    live_sources_measure(monitor->config.running.sources, &sources);
    BackendStatus backend = monitor->backend->methods->status(monitor->backend, sources.read);
    g_autofree char *notices = backend.notices;
    WatchStats watches = watch_engine_stats(monitor->engine);
    *status = (MonitorStatus){
        .uptime_seconds = (double)(g_get_monotonic_time() - monitor->started) / G_TIME_SPAN_SECOND,
        .window = backend.window,
        .store = backend.store,
        .failure = backend.failure,
        .missing_shard = backend.missing_shard,
        .damage = backend.damage,
        .future_times = status_checks_future_times(monitor->checks),
        .rejected_topics = list_rejected_topics(&sources.kafka, notices),
        .has_sources = monitor_has_sources(monitor),
        .lag = backend.progress.lag,
        .caught_up =
            !monitor_has_sources(monitor) || (backend.progress.caught_up && watches.is_live),
        .has_kafka = sources.has_kafka,
        .kafka = sources.kafka,
        .feeds = sources.feeds,
        .watches = watches,
        .sensitivity = monitor->config.sensitivity,
        .has_redis = monitor->publisher != NULL,
        .webhooks = webhooks_status(monitor->webhooks),
    };
    if (monitor->publisher)
        status->redis = redis_publisher_stats(monitor->publisher);
}

static KafkaState state_of(const KafkaStatus *kafka, SourceProgress progress)
{
    if (kafka->problem)
        return KAFKA_HELD_UP;
    /* A cluster's node may have no partitions, and then hears of the lag from the others. */
    bool has_answered = progress.caught_up || progress.lag > 0;
    for (size_t i = 0; i < kafka->partition_count; i++)
        has_answered |= kafka_partition_status_is_known(&kafka->partitions[i]);
    return has_answered ? KAFKA_READING : KAFKA_CONNECTING;
}

static SourceProgress progress_of(const MonitorStatus *status)
{
    return (SourceProgress){.lag = status->lag, .caught_up = status->caught_up};
}

KafkaState monitor_status_kafka_state(const MonitorStatus *status)
{
    return status->has_kafka ? state_of(&status->kafka, progress_of(status)) : KAFKA_UNUSED;
}

bool lag_is_known(const KafkaStatus *kafka, SourceProgress progress)
{
    return progress.lag > 0 || state_of(kafka, progress) == KAFKA_READING;
}

bool monitor_status_knows_lag(const MonitorStatus *status)
{
    return status->has_kafka && lag_is_known(&status->kafka, progress_of(status));
}

void monitor_status_clear(MonitorStatus *status)
{
    kafka_status_clear(&status->kafka);
    webhooks_status_clear(&status->webhooks);
    poll_status_clear(&status->feeds);
    g_clear_pointer(&status->failure, g_free);
    g_clear_pointer(&status->missing_shard, g_free);
    g_clear_pointer(&status->damage, g_free);
    g_clear_pointer(&status->future_times, g_free);
    g_clear_pointer(&status->rejected_topics, g_ptr_array_unref);
}
