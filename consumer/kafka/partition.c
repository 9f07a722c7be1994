#include "consumer/kafka/partition.h"

#include "base/error.h"

#include <inttypes.h>

int64_t kafka_partition_lag(const KafkaPartition *partition)
{
    if (partition->cursor.next == KAFKA_NO_OFFSET)
        return 0;
    return MAX(partition->end - partition->cursor.next, 0);
}

bool kafka_partition_reached_goal(const KafkaPartition *partition)
{
    return partition->fetching && partition->goal != KAFKA_NO_OFFSET &&
           partition->cursor.next >= partition->goal;
}

static void set_error(KafkaPartition *partition, const char *cause)
{
    const KafkaCursor *cursor = &partition->cursor;
    g_clear_error(&partition->error);
    g_set_error(&partition->error, TIDINGS_ERROR, ERROR_FAILED,
                "cannot read Kafka partition %s/%d at offset %" PRId64 ": %s", cursor->topic,
                cursor->partition, cursor->next, cause);
}

void kafka_partition_set_fetching(KafkaPartition *partition, rd_kafka_t *fetcher, bool fetching)
{
    if (partition->fetching == fetching)
        return;
    const KafkaCursor *cursor = &partition->cursor;
    g_autoptr(KafkaPartitionList) list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, cursor->topic, cursor->partition)->offset =
        cursor->next;
    g_autoptr(KafkaError) failure = fetching ? rd_kafka_incremental_assign(fetcher, list)
                                             : rd_kafka_incremental_unassign(fetcher, list);
    partition->fetching = fetching && !failure;
    partition->at_end = false;
    if (failure)
        set_error(partition, rd_kafka_error_string(failure));
}

/* Transactions and compaction leave offsets that are never delivered, so the cursor moves up to the
 * end. If it stayed behind, their deletion would later look like a gap. */
static void reach_end(KafkaPartition *partition, int64_t end)
{
    partition->at_end = true;
    partition->moved |= end > partition->cursor.next;
    partition->cursor.next = MAX(partition->cursor.next, end);
}

bool kafka_partition_take(KafkaPartition *partition, rd_kafka_t *fetcher,
                          const rd_kafka_message_t *message)
{
    /* If fetching went on, librdkafka would skip a batch that it cannot check or decompress. An
     * offset that is out of range is no error yet, since a probe will explain it. */
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        kafka_partition_set_fetching(partition, fetcher, false);
        if (message->err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
            set_error(partition, rd_kafka_message_errstr(message));
        return false;
    }
    if (G_UNLIKELY(partition->error))
        g_clear_error(&partition->error);
    if (message->err)
        reach_end(partition, message->offset);
    if (message->err || !kafka_cursor_advance(&partition->cursor, message))
        return false;
    partition->at_end = false;
    partition->moved = true;
    return true;
}

void kafka_partition_update_end(KafkaPartition *partition, rd_kafka_t *fetcher)
{
    const KafkaCursor *cursor = &partition->cursor;
    int64_t low = KAFKA_NO_OFFSET;
    int64_t high = KAFKA_NO_OFFSET;
    /* At the end of the log, any further offsets belong to transactions that are still open. */
    if (partition->fetching && !partition->at_end)
        rd_kafka_get_watermark_offsets(fetcher, cursor->topic, cursor->partition, &low, &high);
    if (partition->fetching)
        partition->end = MAX(partition->end, MAX(high, cursor->next));
}
