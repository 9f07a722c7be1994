/* A member of a Kafka consumer group. It only learns which partitions are this node's; a tracker
 * (consumer/kafka/tracker.h) fetches them. One thread uses it. */
#pragma once

#include "consumer/kafka/connection.h"

typedef struct Member Member;

typedef struct {
    const KafkaSettings *settings;
    const char *group;
    const GPtrArray *topics; /* of names */
    /* If true, a rebalance moves only the partitions that change hands. If false, it first revokes
     * them all. Every member of a group must agree on this. */
    bool cooperative;
    /* These are called within member_poll. The assigned list may be empty. */
    void (*assigned)(void *context, const KafkaPartitionList *partitions);
    void (*revoked)(void *context, const KafkaPartitionList *partitions);
    void *context;
} MemberConfig;

/* Begins to join the group. Fails with ERROR_USAGE. */
Member *member_join(const MemberConfig *config, GError **error);

/* Frees the member, without calling `revoked`. If Kafka is `reachable` it tells the group, which
 * spares the others the wait for its session to time out. */
void member_leave(Member *member, bool reachable);

/* Handles every rebalance that is waiting, and returns without blocking. */
void member_poll(Member *member);

/* Returns why Kafka keeps it out of the group, or NULL. The error is valid until the next poll. */
const GError *member_error(const Member *member);

/* Returns its connection, which is borrowed. */
KafkaConnection *member_connection(const Member *member);
