/* How the watches of a cluster are counted once, each shard by its owner.
 *
 *     a shard's stories ──▶ ShardCounter ──report──▶ every node's WatchEngine ──▶ rows, alerts
 *
 * A node's engine counts no story. In each pass it asks every shard for the hourly sums that have
 * changed, and adds up the shards' shares. A report holds absolute values, so a lost or repeated
 * one does no harm, and a new owner's sums simply replace those of the last. */
#pragma once

#include "base/bytes.h"
#include "window/watch/engine.h"

/* One pass's questions and answers. Each array has an element for every shard. */
typedef struct {
    const Buffer *requests;
    Buffer *reports; /* empty, to be filled by shard_counter_report */
    const atomic_bool *cancelled;
} ShardExchange;

/* Where an engine gets its sums. */
typedef struct ShardSource {
    unsigned count;
    /* Fills exactly one report for each shard, and returns a new reference to the snapshot that
     * they cover. Otherwise it fails, and names the shard. */
    Snapshot *(*ask)(void *context, const ShardExchange *exchange, GError **error);
    void *context;
} ShardSource;

/* Counts the directory's watches over one shard. Any thread may use it. */
typedef struct ShardCounter ShardCounter;

/* It counts nothing until it is first asked. It copies `config`, whose directory and shared list
 * outlive it, and which has neither `progress`, `leads` nor `shards`. */
ShardCounter *shard_counter_new(const WatchEngineConfig *config);
void shard_counter_free(ShardCounter *counter);

/* Counts what differs between the last snapshot and this one, and appends the report. Histories are
 * counted in the background, and come in a later report. */
bool shard_counter_report(ShardCounter *counter, Snapshot *snapshot, Slice request, Buffer *report,
                          GError **error);

/* Frees the sums, as when another node has the shard. */
void shard_counter_reset(ShardCounter *counter);
