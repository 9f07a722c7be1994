/* A sharded snapshot whose shards are all in this process. Requests and replies still pass through
 * their bytes. */
#pragma once

#include "index/store/shards.h"

/* What goes wrong on the way. Any thread may change it while the snapshot is in use. */
typedef struct {
    atomic_int failed_fetches; /* this many of the next fetches fail */
    /* These may be NULL. They change the bytes for the last shard, and from it. */
    void (*spoil_request)(Buffer *request);
    void (*spoil_reply)(Buffer *reply);
} ShardFaults;

/* Deals the segments of `whole` out by their fingerprints. `faults` outlives the snapshot. */
Snapshot *sharded_snapshot_new(Snapshot *whole, unsigned shards, ShardFaults *faults);

/* Borrows the ordinary snapshot of one shard. */
Snapshot *sharded_snapshot_shard(const Snapshot *sharded, unsigned shard);
