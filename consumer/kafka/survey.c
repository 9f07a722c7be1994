#include "consumer/kafka/survey.h"

#include "base/error.h"

/* It fetches as little at a time as Kafka will give: one batch of records. Its queues are not made
 * small too, since librdkafka sleeps for a second whenever one is full. */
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

KafkaConnection *kafka_survey_connect(const KafkaSettings *settings, GError **error)
{
    KafkaRole role = {.type = RD_KAFKA_CONSUMER, .fixed = fixed};
    return kafka_connection_new(settings, &role, error);
}

void kafka_survey_free(KafkaSurvey *survey)
{
    g_array_unref(survey->findings);
    g_clear_error(&survey->trouble);
    g_free(survey);
}

static GError **first_trouble(KafkaSurvey *survey)
{
    return survey->trouble ? NULL : &survey->trouble;
}

static KafkaFinding *finding_at(const KafkaSurvey *survey, size_t index)
{
    return &g_array_index(survey->findings, KafkaFinding, index);
}

static void give_up_on(KafkaSurvey *survey, KafkaFinding *finding, rd_kafka_resp_err_t code)
{
    finding->known = false;
    g_set_error(first_trouble(survey), TIDINGS_ERROR,
                code == RD_KAFKA_RESP_ERR__TIMED_OUT ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "Kafka partition %s/%d does not answer: %s", finding->asked.topic,
                finding->asked.partition, rd_kafka_err2str(code));
}

static KafkaCursor asked_cursor(const KafkaQuestion *question, const char *topic, int32_t partition)
{
    for (size_t i = 0; i < question->cursors->len; i++) {
        const KafkaCursor *cursor = &g_array_index(question->cursors, KafkaCursor, i);
        if (cursor->topic == topic && cursor->partition == partition)
            return *cursor;
    }
    return kafka_cursor_load(topic, partition, question->positions);
}

static void add_partitions(KafkaSurvey *survey, const KafkaQuestion *question, const char *topic,
                           const rd_kafka_metadata_topic_t *described)
{
    for (int i = 0; i < described->partition_cnt; i++) {
        const rd_kafka_metadata_partition_t *partition = &described->partitions[i];
        KafkaFinding finding = {asked_cursor(question, topic, partition->id), .known = true};
        if (partition->leader < 0)
            give_up_on(survey, &finding, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE);
        g_array_append_val(survey->findings, finding);
    }
}

static bool list_partitions(KafkaSurvey *survey, KafkaConnection *connection,
                            const KafkaQuestion *question, int timeout)
{
    for (const char **topic = question->topics; *topic; topic++) {
        const rd_kafka_metadata_t *metadata =
            kafka_connection_describe(connection, *topic, timeout, first_trouble(survey));
        if (!metadata) {
            g_array_set_size(survey->findings, 0);
            return false;
        }
        if (kafka_connection_check_topic(connection, metadata, first_trouble(survey)))
            add_partitions(survey, question, *topic, metadata->topics);
        rd_kafka_metadata_destroy(metadata);
    }
    return true;
}

/* `bound` is RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END, which Kafka takes for times. */
static void find_bound(KafkaSurvey *survey, rd_kafka_t *handle, int64_t bound, int timeout)
{
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(0);
    for (size_t i = 0; i < survey->findings->len; i++) {
        const KafkaCursor *asked = &finding_at(survey, i)->asked;
        if (finding_at(survey, i)->known)
            rd_kafka_topic_partition_list_add(list, asked->topic, asked->partition)->offset = bound;
    }
    if (!list->cnt)
        return;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(handle, list, timeout);
    const rd_kafka_topic_partition_t *answer = list->elems;
    for (size_t i = 0; i < survey->findings->len; i++) {
        KafkaFinding *finding = finding_at(survey, i);
        if (!finding->known)
            continue;
        if (answer->err || answer->offset < 0)
            give_up_on(survey, finding, answer->err ? answer->err : code);
        *(bound == RD_KAFKA_OFFSET_END ? &finding->high : &finding->low) = answer->offset;
        answer++;
    }
}

/* Starts fetching the anchor, if Kafka should still have it. */
static rd_kafka_topic_t *request_anchor(KafkaSurvey *survey, KafkaFinding *finding,
                                        rd_kafka_t *handle)
{
    const KafkaCursor *asked = &finding->asked;
    if (!finding->known || asked->anchor.offset < finding->low ||
        asked->anchor.offset >= finding->high)
        return NULL;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, asked->topic, NULL);
    if (rd_kafka_consume_start(topic, asked->partition, asked->anchor.offset) == 0)
        return topic;
    give_up_on(survey, finding, rd_kafka_last_error());
    rd_kafka_topic_destroy(topic);
    return NULL;
}

static void judge_anchor(KafkaSurvey *survey, KafkaFinding *finding,
                         const rd_kafka_message_t *message)
{
    if (!message) {
        give_up_on(survey, finding, RD_KAFKA_RESP_ERR__TIMED_OUT);
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        finding->anchor_lost = true;
    } else if (message->err) {
        give_up_on(survey, finding, message->err);
    } else {
        KafkaMark found = kafka_mark_of(message);
        const KafkaMark *anchor = &finding->asked.anchor;
        finding->anchor_lost = found.offset != anchor->offset || found.hash != anchor->hash;
    }
}

static void check_anchors(KafkaSurvey *survey, rd_kafka_t *handle, int timeout)
{
    size_t count = survey->findings->len;
    g_autofree rd_kafka_topic_t **topics = g_new(rd_kafka_topic_t *, count);
    for (size_t i = 0; i < count; i++)
        topics[i] = request_anchor(survey, finding_at(survey, i), handle);
    int64_t deadline = kafka_clock() + timeout;
    for (size_t i = 0; i < count; i++) {
        if (!topics[i])
            continue;
        KafkaFinding *finding = finding_at(survey, i);
        int left = (int)MAX(deadline - kafka_clock(), 0);
        rd_kafka_message_t *message = rd_kafka_consume(topics[i], finding->asked.partition, left);
        judge_anchor(survey, finding, message);
        g_clear_pointer(&message, rd_kafka_message_destroy);
        rd_kafka_consume_stop(topics[i], finding->asked.partition);
        rd_kafka_topic_destroy(topics[i]);
    }
}

static void refresh_reader(KafkaConnection *reader, const KafkaQuestion *question, int timeout)
{
    for (const char **topic = question->topics; *topic; topic++) {
        const rd_kafka_metadata_t *metadata =
            kafka_connection_describe(reader, *topic, timeout, NULL);
        if (!metadata)
            return;
        rd_kafka_metadata_destroy(metadata);
    }
}

KafkaSurvey *kafka_survey_take(KafkaConnection *connection, KafkaConnection *reader,
                               const KafkaQuestion *question, int timeout)
{
    KafkaSurvey *survey = g_new0(KafkaSurvey, 1);
    survey->findings = g_array_new(false, false, sizeof(KafkaFinding));
    survey->answered = list_partitions(survey, connection, question, timeout);
    if (!survey->answered)
        return survey;
    rd_kafka_t *handle = kafka_connection_handle(connection);
    find_bound(survey, handle, RD_KAFKA_OFFSET_BEGINNING, timeout);
    find_bound(survey, handle, RD_KAFKA_OFFSET_END, timeout);
    check_anchors(survey, handle, timeout);
    if (survey->findings->len != question->cursors->len)
        refresh_reader(reader, question, timeout);
    return survey;
}
