/* The inside of a Cluster, shared by the files that make it up:
 *
 *     cluster.c   the shards that this process holds
 *     gather.c    one snapshot of all shards
 *     shard requests.c   deliveries and chores, wherever a shard is
 *     check.c     looks for damage
 *     measure.c   what it holds, for health and metrics
 *     shard consumer.c    on a node, takes the shards that Kafka hands it */
#pragma once

#include "base/threads.h"
#include "cluster/cluster.h"
#include "cluster/peer.h"

typedef struct {
    char *directory;
    Shard *held;     /* or NULL; under `lock` */
    Peer *peer;      /* this and the next under `gathering` */
    Listing listing; /* the last */
} Place;

struct Cluster {
    char *directory;
    ClusterMetadata metadata;
    WindowConfig windows;
    Place *places;
    atomic_bool stopping; /* its node is, so no shard request waits for a shard any longer */

    pthread_mutex_t lock; /* also guards the next three */
    pthread_cond_t returned;
    ClusterSummary summary;
    WindowCounts departed; /* of the shards that it has given up, so that no counter falls */

    pthread_mutex_t gathering; /* guards the rest */
    atomic_uint_fast64_t attempts;
    Snapshot *snapshot; /* of the listings, unless `outdated` */
    bool outdated;
    GError *failure; /* of the last attempt */
    StoreFollower follow;
    void *follow_context;
};

/* Opens a shard, and holds it. `url` is as for shard_open. */
bool cluster_take(Cluster *cluster, unsigned number, const char *url, GError **error);

/* Waits for its borrowers, and hands it over, to be closed or abandoned. NULL if it is not held. */
Shard *cluster_give_up(Cluster *cluster, unsigned number);

/* NULL if it is not held; or, unless `owner file` is NULL, if that is not this process's owner
 * file. */
Shard *cluster_borrow(Cluster *cluster, unsigned number, const ShardOwner *owner);
void cluster_return(Cluster *cluster, Shard *shard);

/* Whether a shard's failure may pass once it has changed hands. */
bool cluster_may_retry(const GError *error);
