/* In a cluster that a format 1 release created, old stories lie in the shards that their old
 * identities chose. Whoever divides records among the shards must therefore know those identities,
 * including the ones in batches that the old release left unread in the shards' topic. */
#pragma once

#include "cluster/cluster.h"
#include "index/store/format1_keys.h"

/* Returns a new reference. In a newer cluster it is empty, and costs nothing. Fails with
 * ERROR_UNAVAILABLE until every shard answers and has read what waited for it. */
Format1Keys *cluster_format1_keys(Cluster *cluster, GError **error);

/* The same, but waits for as long as a write waits for a shard. */
Format1Keys *cluster_await_format1_keys(Cluster *cluster, GError **error);
