/* The measurements at /metrics. docs/api.md lists them. */
#include "api/status/health.h"

#include "api/status/feeds.h"
#include "api/status/webhooks.h"
#include "sink/metrics.h"

#define COUNTER(name, value, help)                                                                 \
    metrics_single(metrics, name, METRIC_COUNTER, help, (double)(value))
#define GAUGE(name, value, help) metrics_single(metrics, name, METRIC_GAUGE, help, (double)(value))

static void write_ingest_metrics(Metrics *metrics, const WindowStatistics *window, json_t *rejects)
{
    const WindowCounts *counts = &window->counts;
    metrics_family(metrics, "records_total", METRIC_COUNTER,
                   "Records taken in, by what became of them.");
    metrics_sample(metrics, (double)counts->added, "outcome", "added", NULL);
    metrics_sample(metrics, (double)counts->replaced, "outcome", "replaced", NULL);
    metrics_sample(metrics, (double)counts->unchanged, "outcome", "unchanged", NULL);
    metrics_sample(metrics, (double)counts->deleted, "outcome", "deleted", NULL);
    metrics_sample(metrics, (double)counts->rejected, "outcome", "rejected", NULL);
    metrics_sample(metrics, (double)counts->outdated, "outcome", "outdated", NULL);
    metrics_sample(metrics, (double)counts->conflicts, "outcome", "conflicts", NULL);
    metrics_family(metrics, "rejects_total", METRIC_COUNTER,
                   "Records that the data directory has ever rejected.");
    const char *reason = NULL;
    json_t *count = NULL;
    json_object_foreach(rejects, reason, count)
    {
        metrics_sample(metrics, json_number_value(count), "reason", reason, NULL);
    }
    COUNTER("input_bytes_total", counts->bytes, "Bytes of the records taken in.");
    GAUGE("queue_bytes", window->queued_bytes + window->building_bytes,
          "Input that queries do not see yet.");
    GAUGE("disk_full", window->disk_full, "1 while ingest is paused for lack of space.");
    GAUGE("throttled", window->throttled, "1 while ingest waits for a flush or a merge.");
}

static void write_store(Metrics *metrics, const StoreStatistics *store)
{
    GAUGE("stories", store->stories, "Stories that a query can find.");
    GAUGE("segments", store->segments, "Segments, in memory and on disk.");
    GAUGE("disk_bytes", store->disk_bytes, "Bytes of the segments on disk.");
    GAUGE("window_bytes", store->window_bytes, "Bytes that are only in memory.");
    GAUGE("window_stories", store->window_stories, "Stories that are only in memory.");
    COUNTER("flushes_total", store->flushes, "Flushes.");
    COUNTER("flush_seconds_total", store->flush_seconds, "Time spent on flushes.");
    GAUGE("last_flush_seconds", store->last_flush_seconds, "How long the last flush took.");
    GAUGE("last_flush_timestamp_seconds", (double)store->last_flush_time / SECOND_MS,
          "When the last flush ended; 0 before the first.");
    COUNTER("merges_total", store->merges, "Merges.");
    COUNTER("merge_seconds_total", store->merge_seconds, "Time spent on merges.");
}

static void write_kafka(Metrics *metrics, const MonitorStatus *status)
{
    const KafkaStatus *kafka = &status->kafka;
    bool knows_lag = monitor_status_knows_lag(status);
    metrics_family(metrics, "kafka_lag", METRIC_GAUGE,
                   "Messages not yet read; absent while that is unknown.");
    for (size_t i = 0; i < kafka->partition_count; i++) {
        const KafkaPartitionStatus *each = &kafka->partitions[i];
        if (!knows_lag || !kafka_partition_status_is_known(each))
            continue;
        g_autofree char *partition = g_strdup_printf("%d", each->partition);
        metrics_sample(metrics, (double)each->lag, "topic", each->topic, "partition", partition,
                       NULL);
    }
    GAUGE("kafka_up", !kafka->problem,
          "0 while reading is held up, as by a missing topic or broker.");
    COUNTER("kafka_messages_total", kafka->messages, "Messages read.");
    COUNTER("kafka_bytes_total", kafka->bytes, "Bytes read.");
    COUNTER("kafka_missed_total", kafka->missed,
            "Offsets that Kafka deleted before they were read.");
    COUNTER("kafka_restarts_total", kafka->restarts,
            "Partitions read again because their log was replaced or cut.");
}

static void write_watches(Metrics *metrics, const WatchStats *watches)
{
    GAUGE("watches", watches->watches, "Watches.");
    GAUGE("watches_loading", watches->loading, "Watches whose history is still being counted.");
    GAUGE("watches_failed", watches->failed, "Watches that could not be counted.");
    GAUGE("watch_behind_seconds", watches->behind_seconds,
          "How far the watches' rows trail the index.");
    COUNTER("watch_seconds_total", watches->pass_seconds, "Time spent on counting watches.");
    COUNTER("alerts_total", watches->alerts, "Alerts raised.");
}

static void write_redis(Metrics *metrics, const RedisStats *redis)
{
    GAUGE("redis_up", redis->connected && (redis->standby || !*redis->error),
          "0 while Redis cannot be used.");
    GAUGE("redis_standby", redis->standby, "1 while another monitor publishes to the prefix.");
    GAUGE("redis_last_publish_timestamp_seconds", (double)redis->last_publish / SECOND_MS,
          "When it last published; 0 before the first time.");
    COUNTER("redis_publishes_total", redis->publishes, "Transactions sent to Redis.");
    COUNTER("redis_publish_seconds_total", redis->publish_seconds, "Time spent on them.");
    COUNTER("redis_rows_total", redis->rows, "Rows written or deleted.");
    COUNTER("redis_reconciles_total", redis->reconciles, "Times that all of Redis was put right.");
    COUNTER("redis_errors_total", redis->errors, "Failures to reach or to write to Redis.");
}

char *health_metrics(Monitor *monitor)
{
    g_auto(MonitorStatus) status = {0};
    monitor_status(monitor, &status);
    json_auto_t *rejects = monitor_reject_counts(monitor);
    Metrics *metrics = metrics_new();
    metrics_family(metrics, "build_info", METRIC_GAUGE, "Always 1.");
    metrics_sample(metrics, 1, "version", TIDINGS_VERSION, NULL);
    GAUGE("uptime_seconds", status.uptime_seconds, "Time since the start.");
    GAUGE("healthy", !health_obstacle(&status, false), "1 while /healthz answers 200.");
    GAUGE("ready", !health_obstacle(&status, true), "1 while /readyz answers 200.");
    GAUGE("damaged", status.damage != NULL, "1 while a segment is known to be damaged or missing.");
    GAUGE("rejected_topics", status.rejected_topics->len,
          "Topics whose every message is rejected.");
    GAUGE("future_times", status.future_times != NULL,
          "1 while live stories are dated hours ahead.");
    write_ingest_metrics(metrics, &status.window, rejects);
    write_store(metrics, &status.store);
    write_watches(metrics, &status.watches);
    feeds_write_metrics(&status.feeds, metrics);
    if (status.has_kafka)
        write_kafka(metrics, &status);
    if (status.has_redis)
        write_redis(metrics, &status.redis);
    webhooks_write_metrics(&status.webhooks, metrics);
    return metrics_finish(metrics);
}
