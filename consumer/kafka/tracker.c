#include "consumer/kafka/tracker.h"

#include "consumer/kafka/fetcher.h"
#include "consumer/kafka/prober.h"

#include <inttypes.h>

struct KafkaTracker {
    KafkaConnection *connection;
    rd_kafka_t *handle; /* the connection's */
    KafkaProber *prober;
    GPtrArray *topics;
    GPtrArray *input_formats; /* in the order of `topics` */
    bool internal;
    bool skip_history; /* partitions that have no position at the first probe start at their end */
    json_t *positions; /* NULL unless it tracks every partition */

    GPtrArray *partitions;
    GHashTable *by_name;    /* maps a KafkaCursor to the KafkaPartition that holds it */
    KafkaPartition *recent; /* the last one found, since messages come in runs from one partition */

    bool wants_probe;
    bool probe_began_at_goal;
    KafkaTrackerState state; /* only the members that probes decide are kept up to date */
    GError *probe_error;
    KafkaStatus totals; /* only the counters are used */
};

static guint name_hash(const void *key)
{
    const KafkaCursor *cursor = key;
    return g_str_hash(cursor->topic) + (guint)cursor->partition;
}

static gboolean name_equal(const void *left, const void *right)
{
    const KafkaCursor *a = left;
    const KafkaCursor *b = right;
    return a->partition == b->partition && g_str_equal(a->topic, b->topic);
}

static void partition_free(void *data)
{
    KafkaPartition *partition = data;
    g_clear_error(&partition->error);
    g_free(partition);
}

KafkaTracker *kafka_tracker_new(const KafkaTrackerConfig *config, GError **error)
{
    KafkaTracker *tracker = g_new(KafkaTracker, 1);
    *tracker = (KafkaTracker){
        .topics = g_ptr_array_new(),
        .input_formats = g_ptr_array_new(),
        .internal = config->internal,
        .partitions = g_ptr_array_new_with_free_func(partition_free),
        .by_name = g_hash_table_new(name_hash, name_equal),
    };
    for (size_t i = 0; i < config->topic_count; i++) {
        g_ptr_array_add(tracker->topics, (void *)g_intern_string(config->topics[i].name));
        g_ptr_array_add(tracker->input_formats, config->topics[i].input_format);
    }
    tracker->connection = kafka_fetcher_connect(config->settings, config->group, config->internal,
                                                &tracker->skip_history, error);
    tracker->skip_history &= !config->internal;
    if (tracker->connection) {
        tracker->handle = kafka_connection_handle(tracker->connection);
        tracker->prober = kafka_prober_new(config->settings, config->internal, error);
    }
    if (!tracker->prober)
        g_clear_pointer(&tracker, kafka_tracker_free);
    return tracker;
}

void kafka_tracker_free(KafkaTracker *tracker)
{
    g_clear_pointer(&tracker->prober, kafka_prober_free);
    g_clear_pointer(&tracker->connection, kafka_connection_unref);
    g_hash_table_unref(tracker->by_name);
    g_ptr_array_unref(tracker->partitions);
    g_ptr_array_unref(tracker->input_formats);
    g_ptr_array_unref(tracker->topics);
    json_decref(tracker->positions);
    g_clear_error(&tracker->probe_error);
    g_free(tracker);
}

KafkaConnection *kafka_tracker_connection(const KafkaTracker *tracker)
{
    return tracker->connection;
}

GPtrArray *kafka_tracker_topics(const KafkaTracker *tracker)
{
    return tracker->topics;
}

const GPtrArray *kafka_tracker_partitions(const KafkaTracker *tracker)
{
    return tracker->partitions;
}

static KafkaPartition *partition_at(const KafkaTracker *tracker, size_t index)
{
    return g_ptr_array_index(tracker->partitions, index);
}

static KafkaPartition *find(KafkaTracker *tracker, const char *topic, int32_t partition)
{
    KafkaCursor name = {.topic = topic, .partition = partition};
    if (!tracker->recent || !name_equal(&tracker->recent->cursor, &name))
        tracker->recent = g_hash_table_lookup(tracker->by_name, &name);
    return tracker->recent;
}

void kafka_tracker_add_all(KafkaTracker *tracker, json_t *positions)
{
    tracker->positions = positions;
}

KafkaPartition *kafka_tracker_add(KafkaTracker *tracker, KafkaCursor cursor)
{
    guint topic = 0;
    g_ptr_array_find(tracker->topics, cursor.topic, &topic);
    KafkaPartition *partition = g_new(KafkaPartition, 1);
    *partition = (KafkaPartition){cursor, tracker->input_formats->pdata[topic], .exists = true,
                                  .end = KAFKA_NO_OFFSET, .goal = KAFKA_NO_OFFSET};
    g_ptr_array_add(tracker->partitions, partition);
    g_hash_table_insert(tracker->by_name, &partition->cursor, partition);
    tracker->wants_probe |= !tracker->positions;
    return partition;
}

void kafka_tracker_remove(KafkaTracker *tracker, KafkaPartition *partition)
{
    kafka_partition_set_fetching(partition, tracker->handle, false);
    tracker->recent = NULL;
    g_hash_table_remove(tracker->by_name, &partition->cursor);
    g_ptr_array_remove(tracker->partitions, partition);
}

void kafka_tracker_renew_goal(KafkaTracker *tracker, KafkaPartition *partition)
{
    partition->goal = KAFKA_NO_OFFSET;
    partition->probing = false;
    tracker->wants_probe = true;
}

static void restart(KafkaTracker *tracker, KafkaPartition *partition)
{
    const KafkaCursor *cursor = &partition->cursor;
    g_warning("Kafka partition %s/%d no longer holds what was read from it: the topic was "
              "recreated, truncated or compacted. Reading it again from offset %" PRId64,
              cursor->topic, cursor->partition, cursor->next);
    tracker->totals.restarts++;
    partition->restarts++;
    partition->goal = KAFKA_NO_OFFSET;
    partition->moved = true;
    kafka_partition_set_fetching(partition, tracker->handle, false);
}

static void resume(KafkaTracker *tracker, KafkaPartition *partition,
                   const KafkaPartitionProbe *probe)
{
    KafkaCursor *cursor = &partition->cursor;
    bool added_later = tracker->state.has_probed && cursor->next == KAFKA_NO_OFFSET;
    int64_t missed = kafka_cursor_place(cursor, probe, tracker->skip_history && !added_later);
    if (missed)
        g_warning("Kafka partition %s/%d has a gap: %" PRId64 " messages, from offset %" PRId64
                  ", were deleted before they were read. Going on from offset %" PRId64,
                  cursor->topic, cursor->partition, missed, cursor->next - missed, cursor->next);
    tracker->totals.missed += (uint64_t)missed;
    partition->missed += (uint64_t)missed;
    if (partition->reread && !tracker->skip_history)
        cursor->next = probe->low;
    partition->reread = false;
    kafka_partition_set_fetching(partition, tracker->handle, true);
}

static void apply_partition_probe(KafkaTracker *tracker, KafkaPartition *partition,
                                  const KafkaPartitionProbe *probe)
{
    KafkaCursor before = partition->cursor;
    if (!kafka_cursor_confirm(&partition->cursor, probe))
        restart(tracker, partition);
    if (!partition->fetching)
        resume(tracker, partition, probe);
    partition->end = probe->high;
    if (partition->goal == KAFKA_NO_OFFSET)
        partition->goal = probe->high;
    partition->moved |= before.next != partition->cursor.next ||
                        before.anchor.offset != partition->cursor.anchor.offset;
}

/* A partition that was added after the probe began is left for the next one. */
static void apply_probe(KafkaTracker *tracker, const KafkaProbe *probe)
{
    for (size_t i = 0; i < probe->partitions->len; i++) {
        const KafkaPartitionProbe *seen = &g_array_index(probe->partitions, KafkaPartitionProbe, i);
        KafkaPartition *partition = find(tracker, seen->before.topic, seen->before.partition);
        if (!partition && tracker->positions)
            partition = kafka_tracker_add(tracker, seen->before);
        else if (!partition || !partition->probing)
            continue;
        partition->probing = false;
        partition->exists = true;
        if (seen->answered)
            apply_partition_probe(tracker, partition, seen);
    }
    for (size_t i = 0; i < tracker->partitions->len; i++) {
        KafkaPartition *missing = partition_at(tracker, i);
        if (!missing->probing)
            continue;
        missing->exists = missing->probing = false;
        kafka_partition_set_fetching(missing, tracker->handle, false);
        g_clear_error(&missing->error);
    }
}

static bool collect_probe(KafkaTracker *tracker)
{
    g_autoptr(KafkaProbe) probe = kafka_prober_collect(tracker->prober);
    if (!probe)
        return false;
    if (probe->answered)
        apply_probe(tracker, probe);
    tracker->state.reachable = probe->answered;
    tracker->state.has_probed |= !probe->error;
    tracker->state.confirmed =
        tracker->probe_began_at_goal && !probe->error && kafka_tracker_state(tracker).reached_goal;
    g_clear_error(&tracker->probe_error);
    tracker->probe_error = g_steal_pointer(&probe->error);
    return true;
}

static void start_probe(KafkaTracker *tracker)
{
    KafkaProbeRequest request = {
        .topics = g_ptr_array_ref(tracker->topics),
        .cursors = g_array_new(false, false, sizeof(KafkaCursor)),
        .positions = json_incref(tracker->positions),
        .fetcher = kafka_connection_ref(tracker->connection),
    };
    for (size_t i = 0; i < tracker->partitions->len; i++) {
        KafkaPartition *partition = partition_at(tracker, i);
        partition->probing = true;
        request.some_idle |= !partition->fetching;
        g_array_append_val(request.cursors, partition->cursor);
    }
    tracker->wants_probe = false;
    tracker->probe_began_at_goal = kafka_tracker_state(tracker).reached_goal;
    kafka_prober_start(tracker->prober, request);
}

bool kafka_tracker_probe(KafkaTracker *tracker, bool urgent)
{
    if (collect_probe(tracker))
        return true;
    if (kafka_prober_is_due(tracker->prober, urgent || tracker->wants_probe))
        start_probe(tracker);
    return false;
}

/* Applies whatever was polled. Returns its partition if it is a new message, and otherwise NULL. */
static KafkaPartition *take(KafkaTracker *tracker, const rd_kafka_message_t *message)
{
    KafkaPartition *partition =
        message->rkt ? find(tracker, rd_kafka_topic_name(message->rkt), message->partition) : NULL;
    if (!partition || !partition->fetching) {
        if (message->err)
            g_info("Kafka: %s", rd_kafka_message_errstr(message));
        return NULL;
    }
    tracker->wants_probe |= message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET;
    if (!kafka_partition_take(partition, tracker->handle, message))
        return NULL;
    tracker->totals.messages++;
    tracker->totals.bytes += message->len;
    return partition;
}

rd_kafka_message_t *kafka_tracker_poll(KafkaTracker *tracker, int timeout,
                                       KafkaPartition **partition)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(tracker->handle, timeout);
    while (message && !(*partition = take(tracker, message))) {
        rd_kafka_message_destroy(message);
        message = rd_kafka_consumer_poll(tracker->handle, 0);
    }
    return message;
}

bool kafka_tracker_has_moved(const KafkaTracker *tracker)
{
    for (size_t i = 0; i < tracker->partitions->len; i++) {
        if (partition_at(tracker, i)->moved)
            return true;
    }
    return false;
}

KafkaTrackerState kafka_tracker_state(const KafkaTracker *tracker)
{
    KafkaTrackerState state = tracker->state;
    state.reached_goal = state.has_probed;
    state.waiting = !state.has_probed;
    state.error = tracker->probe_error;
    for (size_t i = 0; i < tracker->partitions->len; i++) {
        const KafkaPartition *partition = partition_at(tracker, i);
        state.reached_goal &= !partition->exists || kafka_partition_reached_goal(partition);
        state.waiting |= partition->exists && !partition->fetching;
        if (!state.error)
            state.error = partition->error;
    }
    return state;
}

void kafka_tracker_measure(KafkaTracker *tracker, KafkaStatus *status)
{
    status->partitions = g_renew(KafkaPartitionStatus, status->partitions,
                                 status->partition_count + tracker->partitions->len);
    for (size_t i = 0; i < tracker->partitions->len; i++) {
        KafkaPartition *partition = partition_at(tracker, i);
        if (!partition->exists)
            continue;
        kafka_partition_update_end(partition, tracker->handle);
        const KafkaCursor *cursor = &partition->cursor;
        int64_t lag = kafka_partition_lag(partition);
        status->partitions[status->partition_count++] = (KafkaPartitionStatus){
            cursor->topic, cursor->partition, cursor->next, partition->end, lag};
        status->lag += lag;
    }
    KafkaStatus totals = tracker->totals;
    totals.slowdown = kafka_connection_throttling(tracker->connection);
    if (tracker->internal)
        totals.messages = totals.bytes = 0;
    kafka_status_add(status, &totals);
}
