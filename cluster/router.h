/* Reads this node's share of the users' topics, and writes each record to the partition of its
 * shard. The records and the source offsets are committed in one Kafka transaction, so each message
 * is passed on exactly once, and a router that wakes after its partitions have moved is refused.
 * While one transaction runs, the router gathers the next. One thread uses it. */
#pragma once

#include "consumer/kafka/tracker.h"
#include "index/store/format1_keys.h"

typedef struct Router Router;

/* Everything that it points to outlives the router. */
typedef struct {
    const KafkaSettings *settings;
    const KafkaTopic *topics;
    size_t topic_count;
    const char *directory; /* the cluster's */
    const char *name;      /* the cluster's name in Kafka, which is also the routers' group */
    /* The node's URL is part of its transactional id, so a restart under the same URL aborts the
     * transaction that a crash left open. */
    const char *url;
    unsigned shards;
} RouterConfig;

/* Begins to connect. Fails with ERROR_USAGE. */
Router *router_new(const RouterConfig *config, GError **error);
void router_free(Router *router);

/* Does a few tens of milliseconds of work. After a failed transaction, later steps read again from
 * the group's offsets. */
void router_step(Router *router, const Format1Keys *format1_keys);

/* Returns what is holding the router up, or NULL. The error is valid until the next step. */
const GError *router_error(const Router *router);

/* Fills a cleared status, except for `caught_up` and `problem`. */
void router_measure(Router *router, KafkaStatus *status);
