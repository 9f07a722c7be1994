#include "consumer/kafka/probe.h"

#include "base/error.h"
#include "consumer/kafka/limits.h"

KafkaConnection *kafka_probe_connect(const KafkaSettings *settings, bool committed_only,
                                     GError **error)
{
    /* A probe fetches the least that Kafka will give, which is one batch of records. Its queues are
     * not made small too, because librdkafka sleeps for a second whenever one is full. */
    static const KafkaProperty fixed[] = {
        {"group.id", NULL},
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        {"topic.auto.commit.enable", "false"},
        {"auto.offset.reset", "error"},
        {"enable.partition.eof", "true"},
        {"check.crcs", "true"},
        {"queued.min.messages", "100000"},
        {"queued.max.messages.kbytes", "65536"},
        {"max.partition.fetch.bytes", "1024"},
        {"fetch.min.bytes", "1"},
        {"fetch.wait.max.ms", "10"},
        {"fetch.error.backoff.ms", "10"},
        {0},
    };
    KafkaRole role = {.type = RD_KAFKA_CONSUMER, .fixed = fixed, .internal = committed_only};
    return kafka_connection_new(settings, &role, error);
}

void kafka_probe_request_clear(KafkaProbeRequest *request)
{
    g_clear_pointer(&request->topics, g_ptr_array_unref);
    g_clear_pointer(&request->cursors, g_array_unref);
    g_clear_pointer(&request->positions, json_decref);
    g_clear_pointer(&request->fetcher, kafka_connection_unref);
}

void kafka_probe_free(KafkaProbe *probe)
{
    g_array_unref(probe->partitions);
    g_clear_error(&probe->error);
    g_free(probe);
}

/* Returns where to put an error, so that only the first is kept. */
static GError **first_error(KafkaProbe *probe)
{
    return probe->error ? NULL : &probe->error;
}

static KafkaPartitionProbe *partition_at(const KafkaProbe *probe, size_t index)
{
    return &g_array_index(probe->partitions, KafkaPartitionProbe, index);
}

static void fail_partition(KafkaProbe *probe, KafkaPartitionProbe *partition,
                           rd_kafka_resp_err_t code)
{
    partition->answered = false;
    g_set_error(first_error(probe), TIDINGS_ERROR,
                code == RD_KAFKA_RESP_ERR__TIMED_OUT ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "Kafka partition %s/%d does not answer: %s", partition->before.topic,
                partition->before.partition, rd_kafka_err2str(code));
}

/* Returns false if the request does not cover the partition. */
static bool find_cursor(const KafkaProbeRequest *request, const char *topic, int32_t partition,
                        KafkaCursor *cursor)
{
    for (size_t i = 0; i < request->cursors->len; i++) {
        *cursor = g_array_index(request->cursors, KafkaCursor, i);
        if (cursor->topic == topic && cursor->partition == partition)
            return true;
    }
    *cursor = kafka_cursor_load(topic, partition, request->positions);
    return request->positions != NULL;
}

static void add_partitions(KafkaProbe *probe, const KafkaProbeRequest *request, const char *topic,
                           const rd_kafka_metadata_topic_t *described)
{
    for (int i = 0; i < described->partition_cnt; i++) {
        KafkaPartitionProbe partition = {.answered = true, .found.offset = KAFKA_NO_OFFSET};
        if (!find_cursor(request, topic, described->partitions[i].id, &partition.before))
            continue;
        if (described->partitions[i].leader < 0)
            fail_partition(probe, &partition, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
        g_array_append_val(probe->partitions, partition);
    }
}

static bool list_partitions(KafkaProbe *probe, KafkaConnection *connection,
                            const KafkaProbeRequest *request, int timeout)
{
    for (size_t i = 0; i < request->topics->len; i++) {
        const char *topic = request->topics->pdata[i];
        const rd_kafka_metadata_t *metadata =
            kafka_connection_describe(connection, topic, timeout, first_error(probe));
        if (!metadata) {
            g_array_set_size(probe->partitions, 0);
            return false;
        }
        if (kafka_connection_check_topic(connection, metadata, first_error(probe)))
            add_partitions(probe, request, topic, metadata->topics);
        rd_kafka_metadata_destroy(metadata);
    }
    return true;
}

/* Fills in `low` or `high` for every partition. `which` is RD_KAFKA_OFFSET_BEGINNING or
 * RD_KAFKA_OFFSET_END, which Kafka accepts in place of a time. */
static void find_watermarks(KafkaProbe *probe, rd_kafka_t *handle, int64_t which, int timeout)
{
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < probe->partitions->len; i++) {
        const KafkaCursor *cursor = &partition_at(probe, i)->before;
        if (partition_at(probe, i)->answered)
            rd_kafka_topic_partition_list_add(list, cursor->topic, cursor->partition)->offset =
                which;
    }
    if (!list->cnt)
        return;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle, list, timeout);
    const rd_kafka_topic_partition_t *answer = list->elems;
    for (size_t i = 0; i < probe->partitions->len; i++) {
        KafkaPartitionProbe *partition = partition_at(probe, i);
        if (!partition->answered)
            continue;
        if (answer->err || answer->offset < 0)
            fail_partition(probe, partition, answer->err ? answer->err : code);
        *(which == RD_KAFKA_OFFSET_END ? &partition->high : &partition->low) = answer->offset;
        answer++;
    }
}

/* Starts fetching the anchor, or a message to adopt as one. Returns NULL if the log cannot hold
 * either. */
static rd_kafka_topic_t *request_anchor(KafkaProbe *probe, KafkaPartitionProbe *partition,
                                        rd_kafka_t *handle)
{
    const KafkaCursor *cursor = &partition->before;
    int64_t offset = cursor->needs_anchor ? MAX(cursor->next - KAFKA_ANCHOR_SEARCH, partition->low)
                                          : cursor->anchor.offset;
    if (!partition->answered || offset < partition->low || offset >= partition->high)
        return NULL;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, cursor->topic, NULL);
    if (rd_kafka_consume_start(topic, cursor->partition, offset) == 0)
        return topic;
    fail_partition(probe, partition, rd_kafka_last_error());
    rd_kafka_topic_destroy(topic);
    return NULL;
}

static void compare_anchor(KafkaProbe *probe, KafkaPartitionProbe *partition,
                           const rd_kafka_message_t *message)
{
    if (!message || (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)) {
        fail_partition(probe, partition, message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT);
        return;
    }
    if (!message->err)
        partition->found = kafka_fingerprint_of(message);
    const KafkaFingerprint *anchor = &partition->before.anchor;
    partition->anchor_lost =
        !partition->before.needs_anchor &&
        (partition->found.offset != anchor->offset || partition->found.hash != anchor->hash);
}

static void check_anchors(KafkaProbe *probe, rd_kafka_t *handle, int timeout)
{
    size_t count = probe->partitions->len;
    g_autofree rd_kafka_topic_t **topics = g_new(rd_kafka_topic_t *, count);
    for (size_t i = 0; i < count; i++)
        topics[i] = request_anchor(probe, partition_at(probe, i), handle);
    int64_t deadline = kafka_clock() + timeout;
    for (size_t i = 0; i < count; i++) {
        if (!topics[i])
            continue;
        KafkaPartitionProbe *partition = partition_at(probe, i);
        int32_t number = partition->before.partition;
        rd_kafka_message_t *message = rd_kafka_consume(topics[i], number, kafka_until(deadline));
        compare_anchor(probe, partition, message);
        g_clear_pointer(&message, rd_kafka_message_destroy);
        rd_kafka_consume_stop(topics[i], number);
        rd_kafka_topic_destroy(topics[i]);
    }
}

static void refresh_fetcher(const KafkaProbeRequest *request, int timeout)
{
    for (size_t i = 0; i < request->topics->len; i++) {
        const rd_kafka_metadata_t *metadata =
            kafka_connection_describe(request->fetcher, request->topics->pdata[i], timeout, NULL);
        if (!metadata)
            return;
        rd_kafka_metadata_destroy(metadata);
    }
}

KafkaProbe *kafka_probe_run(KafkaConnection *connection, const KafkaProbeRequest *request,
                            int timeout)
{
    KafkaProbe *probe = g_new0(KafkaProbe, 1);
    probe->partitions = g_array_new(false, false, sizeof(KafkaPartitionProbe));
    probe->answered = list_partitions(probe, connection, request, timeout);
    if (!probe->answered)
        return probe;
    rd_kafka_t *handle = kafka_connection_handle(connection);
    find_watermarks(probe, handle, RD_KAFKA_OFFSET_BEGINNING, timeout);
    find_watermarks(probe, handle, RD_KAFKA_OFFSET_END, timeout);
    check_anchors(probe, handle, timeout);
    bool may_start = request->some_idle || probe->partitions->len != request->cursors->len;
    if (request->fetcher && may_start)
        refresh_fetcher(request, timeout);
    return probe;
}
