/* Requests to all the shards of a cluster at once, each served by whoever owns that shard. They
 * wait for a shard that is changing hands, and their errors name the shard. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/shard_batches.h"

/* Gives each shard its records, and all of them `histories` (positions.h). Returns once manifests
 * cover them. It adds to `counts` even if only some shards took theirs. */
bool shards_deliver(Cluster *cluster, const ShardBatches *records, const json_t *histories,
                    WindowCounts *counts, GError **error);

/* Returns a new array with each shard's object of committed positions. */
json_t *shards_read_positions(Cluster *cluster, GError **error);
