/* Reads this node's share of the users' topics, and writes each record to the partition of its
 * shard. Records and source offsets are committed in one Kafka transaction, so each message is
 * passed on exactly once, and a router that wakes after its partitions have moved is refused.
 * One thread uses it. */
#pragma once

#include "consumer/kafka/consumer.h"

typedef struct Router Router;

/* All of it outlives the router. */
typedef struct {
    const KafkaSettings *settings;
    const KafkaTopic *topics;
    size_t topic_count;
    const char *name; /* the metadata's */
    const char *url;  /* the node's: a restart under it ends the transaction that a crash left */
    unsigned shards;
} RouterConfig;

Router *router_new(const RouterConfig *config);
void router_free(Router *router, bool reachable);

/* Passes on what arrives within a moment. After a failure the next step starts afresh from the
 * group's offsets. */
bool router_step(Router *router, GError **error);

/* Fills a cleared status, but for its `problem`. */
void router_measure(Router *router, KafkaStatus *status);
