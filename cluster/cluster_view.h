/* One view of each shard, which together are a sharded snapshot (index/store/shards.h). No story is
 * in two shards, so their partial results add up, and their segments make an ordinary snapshot. */
#pragma once

#include "cluster/shard_view.h"

typedef struct {
    Shards base;
    Cluster *cluster;
    PinName pin;
    Lease *lease; /* taken before the shards were last found like this; under the cluster's lock */
    ShardView shards[];
} ClusterView;

/* Names a pin and takes the cluster's lease. The caller then fills `shards`. */
ClusterView *cluster_view_new(Cluster *cluster);
void cluster_view_free(ClusterView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterView, cluster_view_free)

/* Takes a view whose shards are filled. The snapshot must not outlive the cluster, but those that
 * are fetched from it may. */
Snapshot *cluster_view_to_snapshot(ClusterView *view);

static inline ClusterView *cluster_view_of(const Snapshot *snapshot)
{
    return (ClusterView *)snapshot_shards(snapshot);
}

/* Whether the two have the same stories in the same places. */
bool cluster_view_equal(const ClusterView *a, const ClusterView *b);

/* Whether this process has the stories of every shard. */
bool cluster_view_is_local(const ClusterView *view);
