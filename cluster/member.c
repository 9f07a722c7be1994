#include "cluster/member.h"

#include "base/error.h"
#include "cluster/bounded.h"
#include "cluster/limits.h"
#include "consumer/kafka/fetching.h"
#include "consumer/kafka/limits.h"

#include <inttypes.h>

MemberPartition *member_find(Member *member, const char *topic, int32_t partition)
{
    for (guint i = 0; i < member->partitions->len; i++) {
        MemberPartition *each = &g_array_index(member->partitions, MemberPartition, i);
        if (each->partition == partition && g_str_equal(each->topic, topic))
            return each;
    }
    return NULL;
}

static MemberPartition starting_at(const char *topic, int32_t partition, int64_t offset)
{
    return (MemberPartition){g_intern_string(topic), partition, MAX(offset, -1), -1, -1, false};
}

static void gain(Member *member, KafkaPartitionList *list)
{
    const MemberConfig *config = &member->config;
    g_autoptr(KafkaPartitionList) committed = rd_kafka_topic_partition_list_copy(list);
    /* Only to notice a gap, so a failure costs nothing. */
    if (!config->gained && list->cnt)
        rd_kafka_committed(member->handle, committed, KAFKA_FIRST_TIMEOUT);
    for (int i = 0; i < list->cnt; i++) {
        rd_kafka_topic_partition_t *each = &list->elems[i];
        if (config->gained && (member->leaving || each->partition >= config->partition_count))
            continue;
        int64_t offset = config->gained ? config->gained(config->context, each->partition)
                                        : committed->elems[i].offset;
        if (config->gained)
            each->offset = offset < 0 ? RD_KAFKA_OFFSET_BEGINNING : offset;
        MemberPartition partition = starting_at(each->topic, each->partition, offset);
        g_array_append_val(member->partitions, partition);
    }
    member->joined = true;
}

static void lose(Member *member, const KafkaPartitionList *list)
{
    const MemberConfig *config = &member->config;
    for (int i = 0; i < list->cnt; i++) {
        MemberPartition *partition =
            member_find(member, list->elems[i].topic, list->elems[i].partition);
        if (!partition)
            continue;
        if (config->lost && !member->leaving)
            config->lost(config->context, partition->partition);
        g_array_remove_index(
            member->partitions,
            (guint)(partition - &g_array_index(member->partitions, MemberPartition, 0)));
    }
    member->rebalances++;
}

static void rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, KafkaPartitionList *list,
                      void *opaque)
{
    Member *member = kafka_connection_context(opaque);
    bool gains = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    if (gains)
        gain(member, list);
    else
        lose(member, list);
    if (!member->config.gained) {
        rd_kafka_assign(handle, gains ? list : NULL);
        return;
    }
    rd_kafka_error_t *refusal = gains ? rd_kafka_incremental_assign(handle, list)
                                      : rd_kafka_incremental_unassign(handle, list);
    if (refusal)
        g_warning("Kafka: %s", rd_kafka_error_string(refusal));
    g_clear_pointer(&refusal, rd_kafka_error_destroy);
}

static void adjust(rd_kafka_conf_t *conf, void *context)
{
    bool keeps_offsets = ((const Member *)context)->config.gained != NULL;
    rd_kafka_conf_set_rebalance_cb(conf, rebalance);
    rd_kafka_conf_set(conf, "partition.assignment.strategy",
                      keeps_offsets ? "cooperative-sticky" : "roundrobin", NULL, 0);
    if (!keeps_offsets)
        return;
    rd_kafka_conf_set(conf, "auto.offset.reset", "earliest", NULL, 0);
    rd_kafka_conf_set(conf, "isolation.level", "read_committed", NULL, 0);
}

Member *member_join(const MemberConfig *config, GError **error)
{
    Member *member = g_new0(Member, 1);
    member->config = *config;
    KafkaFetching fetching = {config->group, true, adjust, member};
    bool skips_history = false;
    member->connection = kafka_fetching_connect(config->settings, &fetching, &skips_history, error);
    if (!member->connection) {
        g_free(member);
        return NULL;
    }
    member->handle = kafka_connection_handle(member->connection);
    member->partitions = g_array_new(false, false, sizeof(MemberPartition));
    g_autoptr(KafkaPartitionList) topics = rd_kafka_topic_partition_list_new(1);
    for (const char *const *topic = config->topics; *topic; topic++)
        rd_kafka_topic_partition_list_add(topics, *topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(member->handle, topics);
    return member;
}

static void release(void *data)
{
    Member *member = data;
    kafka_connection_free(member->connection);
    g_array_unref(member->partitions);
    g_free(member);
}

static void say_goodbye_and_release(void *data)
{
    rd_kafka_consumer_close(((Member *)data)->handle);
    release(data);
}

void member_leave(Member *member, bool reachable)
{
    member->leaving = true;
    bounded_release(reachable ? say_goodbye_and_release : release, member);
}

/* With any word from a partition, librdkafka knows both ends of its log. Offsets that are skipped
 * within it are those of transactions' markers, or were compacted. */
static void note_jump(Member *member, MemberPartition *partition, int64_t offset)
{
    int64_t low = -1;
    int64_t high = -1;
    rd_kafka_get_watermark_offsets(member->handle, partition->topic, partition->partition, &low,
                                   &high);
    if (partition->goal < 0)
        partition->goal = MAX(high, offset);
    int64_t missed = MIN(low, offset) - partition->next;
    if (partition->next < 0 || missed <= 0)
        return;
    g_warning("Kafka partition %s/%d has a gap: %" PRId64 " messages, from offset %" PRId64
              ", were deleted before they were read",
              partition->topic, partition->partition, missed, partition->next);
    member->missed += (uint64_t)missed;
}

/* Errors of the whole connection pass by themselves, and whoever describes a topic names them. */
static bool take(Member *member, const rd_kafka_message_t *message, GError **error)
{
    MemberPartition *partition =
        message->rkt ? member_find(member, rd_kafka_topic_name(message->rkt), message->partition)
                     : NULL;
    bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err == RD_KAFKA_RESP_ERR__FATAL ||
        message->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
        message->err == RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT)
        return FAIL(error, ERROR_FAILED, "cannot join the Kafka group %s: %s", member->config.group,
                    rd_kafka_message_errstr(message));
    if (!partition)
        return false;
    if (message->err && !at_end)
        return FAIL(error, ERROR_FAILED, "cannot read Kafka partition %s/%d: %s", partition->topic,
                    partition->partition, rd_kafka_message_errstr(message));
    if (partition->goal < 0 || message->offset > partition->next)
        note_jump(member, partition, message->offset);
    member->moves += partition->next != message->offset + !at_end;
    partition->next = message->offset + !at_end;
    partition->arrived |= at_end || partition->next >= partition->goal;
    return !at_end;
}

rd_kafka_message_t *member_poll(Member *member, int timeout, GError **error)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(member->handle, timeout);
    if (message && !take(member, message, error))
        g_clear_pointer(&message, rd_kafka_message_destroy);
    return message;
}

bool member_rewind(Member *member, MemberPartition *partition, int64_t offset)
{
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, partition->topic, partition->partition)->offset =
        offset < 0 ? RD_KAFKA_OFFSET_BEGINNING : offset;
    rd_kafka_error_t *refusal =
        rd_kafka_seek_partitions(member->handle, list, CLUSTER_KAFKA_TIMEOUT);
    bool moved = !refusal && !list->elems->err;
    g_clear_pointer(&refusal, rd_kafka_error_destroy);
    *partition = starting_at(partition->topic, partition->partition, offset);
    return moved;
}

void member_measure(Member *member, KafkaStatus *status)
{
    status->partitions = g_renew(KafkaPartitionStatus, status->partitions,
                                 status->partition_count + member->partitions->len);
    for (guint i = 0; i < member->partitions->len; i++) {
        MemberPartition *each = &g_array_index(member->partitions, MemberPartition, i);
        int64_t low = -1;
        int64_t high = -1;
        rd_kafka_get_watermark_offsets(member->handle, each->topic, each->partition, &low, &high);
        each->end = MAX(high, each->next);
        int64_t lag = each->next < 0 ? 0 : each->end - each->next;
        status->partitions[status->partition_count++] =
            (KafkaPartitionStatus){each->topic, each->partition, each->next, each->end, lag};
        status->lag += lag;
    }
    status->missed += member->missed;
}
