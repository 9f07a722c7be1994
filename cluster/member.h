/* A member of a Kafka consumer group, and how far it has read what it was handed. One thread uses
 * it, and the callbacks run within member_poll. */
#pragma once

#include "consumer/kafka/connection.h"
#include "consumer/kafka/status.h"

typedef struct {
    const char *topic; /* interned */
    int32_t partition;
    int64_t next; /* the offset to be read; negative until it is known */
    int64_t end;  /* of the log, as last heard; likewise */
    int64_t goal; /* the end when it was first heard of; likewise */
    bool arrived; /* it has been read that far */
} MemberPartition;

typedef struct {
    const KafkaSettings *settings;
    const char *group;
    const char *const *topics; /* ends with NULL */
    /* With these three the owner keeps the offsets, and partitions move one by one. Without them
     * reading starts at the group's offsets, and a rebalance takes all partitions away. */
    int32_t partition_count;                             /* any beyond these are ignored */
    int64_t (*gained)(void *context, int32_t partition); /* returns where to start, or -1 */
    void (*lost)(void *context, int32_t partition);
    void *context;
} MemberConfig;

/* Its members are for reading. */
typedef struct {
    MemberConfig config;
    KafkaConnection *connection;
    rd_kafka_t *handle;
    GArray *partitions; /* of MemberPartition */
    bool leaving;
    bool joined;         /* it has been handed its share, which may be nothing */
    uint64_t rebalances; /* that took partitions away */
    uint64_t moves;      /* of any partition's `next`, which the end of a log can move too */
    uint64_t missed;     /* as in KafkaStatus */
} Member;

/* Fails with ERROR_USAGE. */
Member *member_join(const MemberConfig *config, GError **error);

/* Frees it, without calling `lost`. Unless Kafka is `reachable` it says no goodbye. */
void member_leave(Member *member, bool reachable);

/* The next message, which the caller destroys, or NULL after any other event. `error` is set if a
 * partition could not be read: start it again, or librdkafka would skip what it could not read. */
rd_kafka_message_t *member_poll(Member *member, int timeout, GError **error);

/* NULL if it is not this member's. Valid until the next poll. */
MemberPartition *member_find(Member *member, const char *topic, int32_t partition);

/* Has a partition read from `offset` on, or from its start if that is negative. */
bool member_rewind(Member *member, MemberPartition *partition, int64_t offset);

/* Adds the partitions, their lag and what was missed to `status`. */
void member_measure(Member *member, KafkaStatus *status);
