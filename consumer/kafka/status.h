/* A copy of how far Kafka has been read, for `stats`, metrics and readiness. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *topic; /* interned, so it is valid for the life of the process */
    int32_t partition;
    int64_t next; /* the offset to be read next; -1 until it is known */
    int64_t end;  /* the offset after the partition's last message; -1 until it is known */
    int64_t lag;  /* the offsets from `next` to `end`; 0 while either is unknown */
} KafkaPartitionStatus;

static inline bool kafka_partition_status_is_known(const KafkaPartitionStatus *partition)
{
    return partition->next >= 0 && partition->end >= 0;
}

/* The counters run from the start of the process. */
typedef struct {
    KafkaPartitionStatus *partitions;
    size_t partition_count;
    int64_t lag;          /* the sum over all partitions */
    bool caught_up;       /* queries see everything that was waiting at the start */
    uint64_t messages;    /* messages read */
    uint64_t bytes;       /* bytes in those messages */
    uint64_t missed;      /* offsets that Kafka had deleted before they were read */
    uint64_t restarts;    /* partitions read again because their log was replaced or cut */
    char *problem;        /* why reading is held up now, such as a missing topic; else NULL */
    const char *slowdown; /* a static sentence on why reading is slow, such as a quota; else NULL */
} KafkaStatus;

/* Overwrites `copy`, which the caller clears. */
void kafka_status_copy(KafkaStatus *copy, const KafkaStatus *status);

/* Appends the partitions of `more` to `sum`, and adds its lag and counters. It also takes the
 * problem and the slowdown, unless `sum` has its own. */
void kafka_status_add(KafkaStatus *sum, const KafkaStatus *more);

void kafka_status_clear(KafkaStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KafkaStatus, kafka_status_clear)
