/* The stories of a cluster at one moment, as a snapshot that holds none of them. Each shard's owner
 * keeps its part for as long as the snapshot lives, and is sent the work.
 *
 * Such a sharded snapshot has no `parts`. It can be given to the functions of snapshot.h, tally.h,
 * series.h and volumes.h, to terms_top and selection_check_fields, and to a search that passes
 * search_suits_shards. Whatever else reads stories first calls snapshot_fetch. Any thread may use
 * it. */
#pragma once

#include "base/buffer.h"
#include "index/store/snapshot.h"

#include <stdatomic.h>

/* One request that every shard is to answer with shard_query_serve (index/query/shard_query.h). */
typedef struct {
    Slice request;
    struct QueryContext *context; /* serves the shards that this process has */
    int64_t deadline;             /* `deadline` and `cancelled` are those of `context` */
    const atomic_bool *cancelled;
    Buffer *replies; /* an empty one for each shard */
} ShardQuery;

/* An error names the shard. It is ERROR_FENCED if the shard's owner is no longer there to ask, so
 * that a newer snapshot may do better. */
typedef struct Shards Shards;
struct Shards {
    unsigned count;
    SnapshotSummary summary;
    /* Fills each reply exactly once, or fails. */
    bool (*ask)(Shards *shards, const ShardQuery *query, GError **error);
    /* These work as snapshot_fetch and snapshot_held_here do. */
    Snapshot *(*fetch)(Shards *shards, GError **error);
    Snapshot *(*held)(Shards *shards);
    /* Works as arrivals_list does (window/hourly/arrivals.h). `earlier` may be NULL, as it is taken
     * to be for a shard that has changed hands. A shard that does not answer is left out. */
    void (*list_arrivals)(Shards *shards, const Shards *earlier, TimeRange range, Buffer *list);
};

/* Wraps `shards`, until `release(shards)` is called with the last reference. */
Snapshot *snapshot_of_shards(Shards *shards, GDestroyNotify release);

/* Returns NULL for an ordinary snapshot. */
Shards *snapshot_shards(const Snapshot *snapshot);

/* These return a new reference to an ordinary snapshot, which is `snapshot` if that is one. The
 * first has all its stories, and the second those that this process writes. */
Snapshot *snapshot_fetch(Snapshot *snapshot, GError **error);
Snapshot *snapshot_held_here(Snapshot *snapshot);
