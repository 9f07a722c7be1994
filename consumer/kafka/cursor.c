#include "consumer/kafka/cursor.h"

#include <glib.h>
#include <xxhash.h>

static const KafkaMark no_mark = {.offset = KAFKA_NO_OFFSET};

/* The timestamp tells a message from the same one produced again. */
KafkaMark kafka_mark_of(const rd_kafka_message_t *message)
{
    uint64_t seed = (uint64_t)rd_kafka_message_timestamp(message, NULL);
    uint64_t hash = XXH3_64bits(message->payload, message->len);
    return (KafkaMark){message->offset, hash ^ seed};
}

static char *position_key(const char *topic, int32_t partition)
{
    return g_strdup_printf("kafka:%s/%d", topic, partition);
}

KafkaCursor kafka_cursor_load(const char *topic, int32_t partition, const json_t *positions)
{
    g_autofree char *key = position_key(topic, partition);
    json_int_t next = KAFKA_NO_OFFSET;
    json_int_t anchor = KAFKA_NO_OFFSET;
    json_int_t hash = 0;
    json_t *position = json_object_get(positions, key);
    if (position)
        json_unpack(position, "{sI sI sI}", "next", &next, "anchor", &anchor, "hash", &hash);
    KafkaMark mark = {anchor, (uint64_t)hash};
    return (KafkaCursor){topic, partition, next, .anchor = mark, .last = mark};
}

void kafka_cursor_save(const KafkaCursor *cursor, json_t *positions)
{
    g_autofree char *key = position_key(cursor->topic, cursor->partition);
    json_object_set_new(positions, key,
                        json_pack("{sI sI sI}", "next", (json_int_t)cursor->next, "anchor",
                                  (json_int_t)cursor->anchor.offset, "hash",
                                  (json_int_t)cursor->anchor.hash));
}

bool kafka_cursor_advance(KafkaCursor *cursor, const rd_kafka_message_t *message)
{
    if (message->offset < cursor->next)
        return false;
    cursor->next = message->offset + 1;
    cursor->last = kafka_mark_of(message);
    if (cursor->anchor.offset == KAFKA_NO_OFFSET)
        cursor->anchor = cursor->last;
    return true;
}

bool kafka_cursor_confirm(KafkaCursor *cursor, const KafkaFinding *finding)
{
    if (finding->anchor_lost || finding->high < finding->asked.next) {
        cursor->next = finding->low;
        cursor->anchor = cursor->last = no_mark;
        return false;
    }
    if (finding->asked.last.offset != KAFKA_NO_OFFSET)
        cursor->anchor = finding->asked.last;
    return true;
}

int64_t kafka_cursor_place(KafkaCursor *cursor, const KafkaFinding *finding, bool skip_history)
{
    if (cursor->next == KAFKA_NO_OFFSET) {
        cursor->next = skip_history ? finding->high : finding->low;
        return 0;
    }
    int64_t missed = MAX(finding->low - cursor->next, 0);
    /* With no anchor nothing vouches for the offset, but nothing has been read either. */
    if (missed || (cursor->anchor.offset == KAFKA_NO_OFFSET && !skip_history))
        cursor->next = finding->low;
    return missed;
}
