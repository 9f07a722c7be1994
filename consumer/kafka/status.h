/* How far a Kafka consumer has come: a copy, for `stats`, metrics and readiness. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *topic; /* interned: valid for the life of the process */
    int32_t partition;
    int64_t next; /* the offset to be read next; -1 until it is known */
    int64_t end;  /* the offset after the partition's last message; -1 until it is known */
    int64_t lag;  /* messages between the two; 0 while either is unknown */
} KafkaPartitionStatus;

typedef struct {
    KafkaPartitionStatus *partitions;
    size_t partition_count;
    int64_t lag;       /* over all partitions */
    bool caught_up;    /* every partition has been read to its end since the start */
    uint64_t messages; /* read since the start, as are the next three */
    uint64_t bytes;
    uint64_t missed;   /* offsets that Kafka had deleted before they were read */
    uint64_t restarts; /* partitions read again because their log was replaced or cut */
    char *problem;     /* why reading is held up now, such as a missing topic; else NULL */
} KafkaStatus;

/* Overwrites `copy`, which the caller clears. */
void kafka_status_copy(KafkaStatus *copy, const KafkaStatus *status);

void kafka_status_clear(KafkaStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KafkaStatus, kafka_status_clear)
