/* A reader's place in one partition, and the rules by which it moves.
 *
 * Offsets cannot tell a topic from one that was deleted, made again and has regrown, and a client
 * may see no error when that happens. So a cursor keeps an anchor: a message that it has read. If a
 * survey finds the anchor still there, everything read before that survey began came from the same
 * log, and the last such message becomes the anchor. If not, the partition is read again from its
 * start, which is harmless because a story that arrives twice counts once. */
#pragma once

#include <jansson.h>
#include <librdkafka/rdkafka.h>
#include <stdbool.h>

enum {
    KAFKA_NO_OFFSET = -1
};

typedef struct {
    int64_t offset; /* or KAFKA_NO_OFFSET */
    uint64_t hash;
} KafkaMark;

KafkaMark kafka_mark_of(const rd_kafka_message_t *message);

typedef struct {
    const char *topic; /* interned */
    int32_t partition;
    int64_t next; /* KAFKA_NO_OFFSET until a survey has placed it */
    KafkaMark anchor;
    KafkaMark last;
} KafkaCursor;

/* Resumes from `positions`, a store's, if they have this partition. `topic` is interned. */
KafkaCursor kafka_cursor_load(const char *topic, int32_t partition, const json_t *positions);
void kafka_cursor_save(const KafkaCursor *cursor, json_t *positions);

/* Moves past a message. False if it was read before: librdkafka can rewind. */
bool kafka_cursor_advance(KafkaCursor *cursor, const rd_kafka_message_t *message);

/* What a survey saw of a partition. */
typedef struct {
    KafkaCursor asked; /* the cursor as it was before the survey began */
    bool known;        /* false if the partition exists but did not answer; the rest is then void */
    int64_t low;       /* the first offset that Kafka still has */
    int64_t high;      /* the offset after the last that can be read */
    bool anchor_lost;  /* the anchor's offset lies between those, but its message is not there */
} KafkaFinding;

/* Moves the anchor on; or, if the log is not the one that was read, moves the cursor to its start
 * and returns false. */
bool kafka_cursor_confirm(KafkaCursor *cursor, const KafkaFinding *finding);

/* Puts a confirmed cursor, which nothing is reading from, within the log. A new one goes to the
 * start, or to the end if `skip_history`. Returns how many offsets were deleted unread. */
int64_t kafka_cursor_place(KafkaCursor *cursor, const KafkaFinding *finding, bool skip_history);
