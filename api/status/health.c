#include "api/status/health.h"

#include "api/command/values.h"
#include "api/status/feeds.h"
#include "api/status/webhooks.h"

const char *health_obstacle(const MonitorStatus *status, bool readiness)
{
    if (status->failure)
        return "storage has failed";
    if (!readiness)
        return NULL;
    if (status->window.disk_full)
        return "the disk is full, so ingest is paused";
    if (status->missing_shard)
        return "a shard does not answer";
    return status->caught_up ? NULL : "catching up with the live sources";
}

static void add_problem(json_t *problems, const char *subject, const char *cause)
{
    g_autofree char *sentence = g_strconcat(subject, cause, NULL);
    json_array_append_new(problems, value_text(sentence));
}

/* A loss cannot be undone, so it is listed until the monitor is restarted. */
static void add_loss(json_t *problems, const char *subject, const char *what, uint64_t count)
{
    if (count == 0)
        return;
    g_autofree char *cause = g_strdup_printf(
        "%s since the start: %" G_GUINT64_FORMAT "; the log has the details", what, count);
    add_problem(problems, subject, cause);
}

static json_t *list_problems(const MonitorStatus *status)
{
    json_t *problems = json_array();
    if (status->failure)
        add_problem(problems, "Storage: ", status->failure);
    if (status->window.disk_full)
        add_problem(problems, "Storage: ", "the disk is full, so ingest is paused");
    if (status->damage)
        add_problem(problems, "Storage: what needs these stories fails: ", status->damage);
    if (status->missing_shard)
        add_problem(problems, "Cluster: ", status->missing_shard);
    if (status->kafka.problem)
        add_problem(problems, "Kafka: ", status->kafka.problem);
    if (status->kafka.slowdown)
        add_problem(problems, "Kafka: ", status->kafka.slowdown);
    add_loss(problems, "Kafka: ", "messages that were deleted unread", status->kafka.missed);
    webhooks_list_problems(&status->webhooks, problems);
    for (guint i = 0; i < status->rejected_topics->len; i++)
        add_problem(problems, "Rejects: ", status->rejected_topics->pdata[i]);
    feeds_add_problem(&status->feeds, problems);
    if (status->future_times)
        add_problem(problems, "Times: ", status->future_times);
    if (*status->redis.error && !status->redis.standby)
        add_problem(problems, "Redis: ", status->redis.error);
    if (status->watches.failed) {
        g_autofree char *cause =
            g_strdup_printf("%zu could not be counted (%s); 'tidings watch overview' says why",
                            status->watches.failed, status->watches.failed_names);
        add_problem(problems, "Watches: ", cause);
    }
    return problems;
}

static json_t *offset_value(int64_t offset)
{
    return offset < 0 ? json_null() : json_integer(offset);
}

static json_t *list_partitions(const KafkaStatus *kafka)
{
    json_t *partitions = json_array();
    for (size_t i = 0; i < kafka->partition_count; i++) {
        const KafkaPartitionStatus *each = &kafka->partitions[i];
        json_array_append_new(
            partitions,
            json_pack("{so si so so so}", "topic", value_text(each->topic), "partition",
                      each->partition, "next", offset_value(each->next), "end",
                      offset_value(each->end), "lag",
                      offset_value(kafka_partition_status_is_known(each) ? each->lag : -1)));
    }
    return partitions;
}

static const char *kafka_state(const MonitorStatus *status)
{
    static const char *const names[] = {[KAFKA_CONNECTING] = "connecting",
                                        [KAFKA_READING] = "reading",
                                        [KAFKA_HELD_UP] = "held_up"};
    return names[monitor_status_kafka_state(status)];
}

static const char *redis_state(const MonitorStatus *status)
{
    if (!status->has_redis)
        return NULL;
    if (status->redis.standby)
        return "standby";
    if (status->redis.refused)
        return "refused";
    return status->redis.connected && !*status->redis.error ? "publishing" : "away";
}

static json_t *list_revisions(const WatchStats *watches)
{
    return json_pack("{so so sI}", "watches", value_count(watches->edits), "rows",
                     value_count(watches->generation), "alerts", (json_int_t)watches->last_alert);
}

static json_t *last_time(int64_t time, GTimeZone *zone)
{
    return time ? value_time(time, zone) : json_null();
}

json_t *health_to_json(const MonitorStatus *status, GTimeZone *zone)
{
    json_t *row = json_object();
    json_object_set_new(row, "ready", json_boolean(!health_obstacle(status, true)));
    json_object_set_new(row, "problems", list_problems(status));
    json_object_set_new(row, "version", json_string(TIDINGS_VERSION));
    json_object_set_new(row, "uptime", value_number(status->uptime_seconds));
    json_object_set_new(row, "stories", value_count(status->store.stories));
    json_object_set_new(row, "read", value_count(status->window.counts.read));
    json_object_set_new(row, "rejected", value_count(status->window.counts.rejected));
    json_object_set_new(row, "kafka", value_text(kafka_state(status)));
    json_object_set_new(row, "lag",
                        monitor_status_knows_lag(status) ? json_integer(status->lag) : json_null());
    json_object_set_new(row, "caught_up",
                        status->has_sources ? json_boolean(status->caught_up) : json_null());
    json_object_set_new(row, "partitions", list_partitions(&status->kafka));
    json_object_set_new(row, "feeds", feeds_to_json(&status->feeds, zone));
    json_object_set_new(row, "window_bytes", value_count(status->store.window_bytes));
    json_object_set_new(row, "last_flush", last_time(status->store.last_flush_time, zone));
    json_object_set_new(row, "redis", value_text(redis_state(status)));
    json_object_set_new(row, "standby_reason",
                        value_text(status->redis.standby ? status->redis.error : NULL));
    json_object_set_new(row, "loading_watches", value_count(status->watches.loading));
    json_object_set_new(row, "last_publish", last_time(status->redis.last_publish, zone));
    json_object_set_new(row, "webhooks", webhooks_to_json(&status->webhooks, zone));
    json_object_set_new(row, "sensitivity", value_number(status->sensitivity.level));
    json_object_set_new(row, "revisions", list_revisions(&status->watches));
    return row;
}
