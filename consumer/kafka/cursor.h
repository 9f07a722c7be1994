/* A reader's position in one partition, and the rules by which it moves.
 *
 * Offsets cannot reveal that a topic was deleted, created again and has grown past them, and a
 * client may see no error when that happens. So a cursor keeps an anchor, which is the fingerprint
 * of a message that it has read. If a probe finds that message still there, everything that was
 * read before the probe began came from the same log, and the last such message becomes the anchor.
 * Otherwise the partition is read again from its start. That is harmless, because a story that
 * arrives twice counts once. */
#pragma once

#include <jansson.h>
#include <librdkafka/rdkafka.h>
#include <stdbool.h>

enum {
    KAFKA_NO_OFFSET = -1
};

/* Identifies one message by its offset and a hash of its contents. */
typedef struct {
    int64_t offset; /* KAFKA_NO_OFFSET if there is no message */
    uint64_t hash;
} KafkaFingerprint;

KafkaFingerprint kafka_fingerprint_of(const rd_kafka_message_t *message);

typedef struct {
    const char *topic; /* interned */
    int32_t partition;
    int64_t next; /* the offset to read next; KAFKA_NO_OFFSET until the cursor is placed */
    KafkaFingerprint anchor;
    KafkaFingerprint last; /* the message that was read most recently */
    /* Messages were read up to `next` by a release that kept no anchor. The offset is trusted, and
     * a probe adopts a message near it as the anchor. */
    bool needs_anchor;
} KafkaCursor;

/* Returns a new string: the key under which a store keeps a partition's position. */
char *kafka_position_key(const char *topic, int32_t partition);

/* Reads a cursor from the JSON that kafka_cursor_to_json made. If `position` is NULL, the cursor
 * has no offset. */
KafkaCursor kafka_cursor_from_json(const char *topic, int32_t partition, const json_t *position);
json_t *kafka_cursor_to_json(const KafkaCursor *cursor);

/* These two do the same with the partition's entry in an object of positions, such as a store's. */
KafkaCursor kafka_cursor_load(const char *topic, int32_t partition, const json_t *positions);
void kafka_cursor_save(const KafkaCursor *cursor, json_t *positions);

/* Moves past a message. Returns false if it was read before, since librdkafka can rewind. */
bool kafka_cursor_advance(KafkaCursor *cursor, const rd_kafka_message_t *message);

/* What a probe saw of one partition. */
typedef struct {
    KafkaCursor before;     /* the cursor as it was when the probe began */
    bool answered;          /* if false, the partition exists but nothing more is known */
    int64_t low;            /* the first offset that Kafka still has */
    int64_t high;           /* the offset after the last that can be read */
    bool anchor_lost;       /* the anchor's offset is within the log, but its message is not */
    KafkaFingerprint found; /* the message that was fetched to check or to adopt an anchor */
} KafkaPartitionProbe;

/* Returns whether the probe saw the log that the cursor has been reading. If so the anchor moves
 * forward, and if not the cursor moves to the start of the log. */
bool kafka_cursor_confirm(KafkaCursor *cursor, const KafkaPartitionProbe *probe);

/* Moves a confirmed cursor into the log, before fetching starts. A new cursor goes to the start, or
 * to the end if `skip_history`. Returns how many offsets were deleted before they were read. */
int64_t kafka_cursor_place(KafkaCursor *cursor, const KafkaPartitionProbe *probe,
                           bool skip_history);
