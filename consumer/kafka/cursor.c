#include "consumer/kafka/cursor.h"

#include <glib.h>
#include <xxhash.h>

static const KafkaFingerprint no_message = {.offset = KAFKA_NO_OFFSET};

/* The timestamp is included so that a message differs from the same text produced again. */
KafkaFingerprint kafka_fingerprint_of(const rd_kafka_message_t *message)
{
    uint64_t timestamp = (uint64_t)rd_kafka_message_timestamp(message, NULL);
    uint64_t hash = XXH3_64bits(message->payload, message->len);
    return (KafkaFingerprint){message->offset, hash ^ timestamp};
}

char *kafka_position_key(const char *topic, int32_t partition)
{
    return g_strdup_printf("kafka:%s/%d", topic, partition);
}

KafkaCursor kafka_cursor_from_json(const char *topic, int32_t partition, const json_t *position)
{
    json_int_t next = KAFKA_NO_OFFSET;
    json_int_t offset = KAFKA_NO_OFFSET;
    json_int_t hash = 0;
    if (position)
        json_unpack((json_t *)position, "{sI sI sI}", "next", &next, "anchor", &offset, "hash",
                    &hash);
    KafkaFingerprint anchor = {offset, (uint64_t)hash};
    return (KafkaCursor){g_intern_string(topic), partition, next, .anchor = anchor, .last = anchor};
}

json_t *kafka_cursor_to_json(const KafkaCursor *cursor)
{
    return json_pack("{sI sI sI}", "next", (json_int_t)cursor->next, "anchor",
                     (json_int_t)cursor->anchor.offset, "hash", (json_int_t)cursor->anchor.hash);
}

KafkaCursor kafka_cursor_load(const char *topic, int32_t partition, const json_t *positions)
{
    g_autofree char *key = kafka_position_key(topic, partition);
    return kafka_cursor_from_json(topic, partition, json_object_get(positions, key));
}

void kafka_cursor_save(const KafkaCursor *cursor, json_t *positions)
{
    g_autofree char *key = kafka_position_key(cursor->topic, cursor->partition);
    json_object_set_new(positions, key, kafka_cursor_to_json(cursor));
}

static void anchor_if_unanchored(KafkaCursor *cursor, KafkaFingerprint message)
{
    if (cursor->anchor.offset != KAFKA_NO_OFFSET || message.offset == KAFKA_NO_OFFSET)
        return;
    cursor->anchor = message;
    cursor->needs_anchor = false;
}

bool kafka_cursor_advance(KafkaCursor *cursor, const rd_kafka_message_t *message)
{
    if (message->offset < cursor->next)
        return false;
    cursor->next = message->offset + 1;
    cursor->last = kafka_fingerprint_of(message);
    anchor_if_unanchored(cursor, cursor->last);
    return true;
}

bool kafka_cursor_confirm(KafkaCursor *cursor, const KafkaPartitionProbe *probe)
{
    if (probe->anchor_lost || probe->high < probe->before.next) {
        cursor->next = probe->low;
        cursor->anchor = cursor->last = no_message;
        cursor->needs_anchor = false;
        return false;
    }
    if (probe->before.last.offset != KAFKA_NO_OFFSET)
        cursor->anchor = probe->before.last;
    if (cursor->needs_anchor)
        anchor_if_unanchored(cursor, probe->found);
    return true;
}

int64_t kafka_cursor_place(KafkaCursor *cursor, const KafkaPartitionProbe *probe, bool skip_history)
{
    bool is_new = cursor->next == KAFKA_NO_OFFSET;
    int64_t missed = is_new ? 0 : MAX(probe->low - cursor->next, 0);
    /* An offset without an anchor cannot be checked, but nothing has been read before it either. */
    bool has_read = cursor->anchor.offset != KAFKA_NO_OFFSET || cursor->needs_anchor;
    if (is_new && skip_history)
        cursor->next = probe->high;
    else if (is_new || missed || (!has_read && !skip_history))
        cursor->next = probe->low;
    /* The offset before the start of a log never comes back, so it serves as an anchor that no
     * message matches. This protects a partition that retention has emptied. */
    if (cursor->next == probe->low && probe->low > 0)
        anchor_if_unanchored(cursor, (KafkaFingerprint){.offset = probe->low - 1});
    return missed;
}
