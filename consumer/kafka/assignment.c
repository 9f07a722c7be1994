#include "consumer/kafka/assignment.h"

#include "base/error.h"

#include <inttypes.h>

static size_t partition_count(const KafkaAssignment *assignment)
{
    return kafka_inlet_partitions(assignment->inlet)->len;
}

static KafkaPartition *partition_at(const KafkaAssignment *assignment, size_t index)
{
    return g_ptr_array_index(kafka_inlet_partitions(assignment->inlet), index);
}

GArray *kafka_assignment_cursors(const KafkaAssignment *assignment)
{
    GArray *cursors = g_array_new(false, false, sizeof(KafkaCursor));
    for (size_t i = 0; i < partition_count(assignment); i++)
        g_array_append_val(cursors, partition_at(assignment, i)->cursor);
    return cursors;
}

static void note_trouble(KafkaPartition *partition, const char *cause)
{
    const KafkaCursor *cursor = &partition->cursor;
    g_clear_error(&partition->trouble);
    g_set_error(&partition->trouble, TIDINGS_ERROR, ERROR_FAILED,
                "cannot read Kafka partition %s/%d at offset %" PRId64 ": %s", cursor->topic,
                cursor->partition, cursor->next, cause);
}

/* Stopping a partition also discards what librdkafka has fetched of it. */
static void set_assigned(KafkaAssignment *assignment, KafkaPartition *partition, bool assigned)
{
    if (partition->assigned == assigned)
        return;
    const KafkaCursor *cursor = &partition->cursor;
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, cursor->topic, cursor->partition)->offset =
        cursor->next;
    rd_kafka_error_t *refusal = assigned ? rd_kafka_incremental_assign(assignment->handle, list)
                                         : rd_kafka_incremental_unassign(assignment->handle, list);
    partition->assigned = assigned && !refusal;
    partition->exhausted = false;
    if (refusal) {
        note_trouble(partition, rd_kafka_error_string(refusal));
        rd_kafka_error_destroy(refusal);
    }
}

static KafkaPartition *find_or_add(KafkaAssignment *assignment, const KafkaCursor *cursor)
{
    KafkaPartition *partition =
        kafka_inlet_find(assignment->inlet, cursor->topic, cursor->partition);
    for (size_t i = 0; !partition && i < assignment->topic_count; i++) {
        if (assignment->topics[i].name == cursor->topic)
            partition =
                kafka_inlet_add(assignment->inlet, *cursor, assignment->topics[i].input_format);
    }
    return partition;
}

static void start_again(KafkaAssignment *assignment, KafkaPartition *partition)
{
    const KafkaCursor *cursor = &partition->cursor;
    g_warning("Kafka partition %s/%d no longer holds what was read from it: the topic was "
              "recreated, truncated or compacted. Reading it again from offset %" PRId64,
              cursor->topic, cursor->partition, cursor->next);
    assignment->restarts++;
    partition->goal = KAFKA_NO_OFFSET;
    set_assigned(assignment, partition, false);
}

static void resume(KafkaAssignment *assignment, KafkaPartition *partition,
                   const KafkaFinding *finding)
{
    KafkaCursor *cursor = &partition->cursor;
    bool added_later = assignment->surveyed && cursor->next == KAFKA_NO_OFFSET;
    int64_t missed = kafka_cursor_place(cursor, finding, assignment->skip_history && !added_later);
    if (missed)
        g_warning("Kafka partition %s/%d has a gap: %" PRId64 " messages, from offset %" PRId64
                  ", were deleted before they were read. Going on from offset %" PRId64,
                  cursor->topic, cursor->partition, missed, cursor->next - missed, cursor->next);
    assignment->missed += (uint64_t)missed;
    set_assigned(assignment, partition, true);
}

static void review_partition(KafkaAssignment *assignment, KafkaPartition *partition,
                             const KafkaFinding *finding)
{
    KafkaCursor before = partition->cursor;
    if (!kafka_cursor_confirm(&partition->cursor, finding))
        start_again(assignment, partition);
    if (!partition->assigned)
        resume(assignment, partition, finding);
    partition->end = finding->high;
    if (partition->goal == KAFKA_NO_OFFSET)
        partition->goal = finding->high;
    if (before.next != partition->cursor.next ||
        before.anchor.offset != partition->cursor.anchor.offset)
        kafka_inlet_note_move(assignment->inlet, partition);
}

void kafka_assignment_review(KafkaAssignment *assignment, const KafkaSurvey *survey)
{
    if (!survey->answered)
        return;
    for (size_t i = 0; i < partition_count(assignment); i++)
        partition_at(assignment, i)->listed = false;
    for (size_t i = 0; i < survey->findings->len; i++) {
        const KafkaFinding *finding = &g_array_index(survey->findings, KafkaFinding, i);
        KafkaPartition *partition = find_or_add(assignment, &finding->asked);
        partition->listed = true;
        if (finding->known)
            review_partition(assignment, partition, finding);
    }
    for (size_t i = 0; i < partition_count(assignment); i++) {
        KafkaPartition *partition = partition_at(assignment, i);
        if (!partition->listed) {
            set_assigned(assignment, partition, false);
            g_clear_error(&partition->trouble);
        }
    }
    assignment->surveyed |= !survey->trouble;
    assignment->wants_survey = false;
}

/* Left alone, librdkafka would skip a batch that is corrupt or that it cannot decompress. */
static void suspend(KafkaAssignment *assignment, KafkaPartition *partition,
                    const rd_kafka_message_t *failure)
{
    set_assigned(assignment, partition, false);
    if (failure->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        assignment->wants_survey = true;
    else
        note_trouble(partition, rd_kafka_message_errstr(failure));
}

void kafka_assignment_take(KafkaAssignment *assignment, const rd_kafka_message_t *message)
{
    KafkaPartition *partition = NULL;
    if (message->rkt)
        partition = kafka_inlet_find(assignment->inlet, rd_kafka_topic_name(message->rkt),
                                     message->partition);
    if (!partition || !partition->assigned) {
        if (message->err)
            g_info("Kafka: %s", rd_kafka_message_errstr(message));
        return;
    }
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        suspend(assignment, partition, message);
        return;
    }
    if (G_UNLIKELY(partition->trouble))
        g_clear_error(&partition->trouble);
    if (kafka_inlet_take(assignment->inlet, partition, message)) {
        assignment->messages++;
        assignment->bytes += message->len;
    }
}

bool kafka_assignment_reached_goal(const KafkaAssignment *assignment)
{
    for (size_t i = 0; i < partition_count(assignment); i++) {
        const KafkaPartition *partition = partition_at(assignment, i);
        if (partition->listed && (!partition->assigned || partition->cursor.next < partition->goal))
            return false;
    }
    return assignment->surveyed;
}

const GError *kafka_assignment_trouble(const KafkaAssignment *assignment)
{
    for (size_t i = 0; i < partition_count(assignment); i++) {
        if (partition_at(assignment, i)->trouble)
            return partition_at(assignment, i)->trouble;
    }
    return NULL;
}

static void renew_end(const KafkaAssignment *assignment, KafkaPartition *partition)
{
    const KafkaCursor *cursor = &partition->cursor;
    int64_t low = KAFKA_NO_OFFSET;
    int64_t high = KAFKA_NO_OFFSET;
    /* At the end of the log, what lies beyond belongs to transactions that are still open. */
    if (partition->assigned && !partition->exhausted)
        rd_kafka_get_watermark_offsets(assignment->handle, cursor->topic, cursor->partition, &low,
                                       &high);
    partition->end = MAX(partition->end, MAX(high, cursor->next));
}

void kafka_assignment_measure(KafkaAssignment *assignment, KafkaStatus *status)
{
    status->partitions = g_new(KafkaPartitionStatus, partition_count(assignment));
    for (size_t i = 0; i < partition_count(assignment); i++) {
        KafkaPartition *partition = partition_at(assignment, i);
        if (!partition->listed)
            continue;
        renew_end(assignment, partition);
        const KafkaCursor *cursor = &partition->cursor;
        int64_t lag = kafka_partition_lag(partition);
        status->partitions[status->partition_count++] = (KafkaPartitionStatus){
            cursor->topic, cursor->partition, cursor->next, partition->end, lag};
        status->lag += lag;
    }
    status->messages = assignment->messages;
    status->bytes = assignment->bytes;
    status->missed = assignment->missed;
    status->restarts = assignment->restarts;
}
