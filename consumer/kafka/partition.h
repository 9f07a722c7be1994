/* The state of one partition that a tracker (tracker.h) reads, and how fetching changes it. */
#pragma once

#include "consumer/kafka/connection.h"
#include "consumer/kafka/cursor.h"
#include "consumer/record/input_format.h"

/* The tracker's user writes only `moved` and `reread`. */
typedef struct {
    KafkaCursor cursor;
    InputFormat *input_format;
    bool moved;        /* the cursor has changed since the user saved it and cleared this flag */
    bool reread;       /* the cursor only serves to notice a loss; reading begins at the start */
    bool exists;       /* no probe has found it missing */
    bool probing;      /* the probe that is running covers this cursor */
    bool fetching;     /* it is assigned to librdkafka */
    bool at_end;       /* the end of the log was reached, and no message has come since */
    int64_t end;       /* the offset after the last message; KAFKA_NO_OFFSET until it is known */
    int64_t goal;      /* the end when it was first probed; KAFKA_NO_OFFSET until then */
    uint64_t restarts; /* how often its log was replaced, and so read again */
    uint64_t missed;   /* how many of its offsets were deleted before they were read */
    GError *error;     /* why its last fetch failed, or NULL */
} KafkaPartition;

/* Returns the number of offsets between the cursor and the end; 0 while either is unknown. */
int64_t kafka_partition_lag(const KafkaPartition *partition);

/* Returns whether the partition has been read up to its goal. */
bool kafka_partition_reached_goal(const KafkaPartition *partition);

/* Starts fetching at the cursor, or stops and discards what was fetched but not yet polled. */
void kafka_partition_set_fetching(KafkaPartition *partition, rd_kafka_t *fetcher, bool fetching);

/* Applies a message, or the event for the end of the log, or an error, which stops the fetching.
 * Returns whether it is a message that had not been read before. */
bool kafka_partition_take(KafkaPartition *partition, rd_kafka_t *fetcher,
                          const rd_kafka_message_t *message);

/* Moves `end` forward to what the latest fetch reported. */
void kafka_partition_update_end(KafkaPartition *partition, rd_kafka_t *fetcher);
