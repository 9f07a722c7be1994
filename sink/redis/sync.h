/* Keeps the Redis keys of all watches in step with the watch engine, for as long as one connection
 * holds the lease. It stores a cursor for each watch, but no rows.
 *
 * A watch begins unverified: its keys are read and compared with the engine's rows before any
 * incremental change is written. After a failure, free the RedisSync. The next one compares
 * everything again. */
#pragma once

#include "sink/redis/ownership.h"
#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct RedisSync RedisSync;

/* The arguments must outlive the result. */
RedisSync *redis_sync_new(RedisWriter *writer, WatchEngine *engine, const Ownership *ownership);
void redis_sync_free(RedisSync *sync);

/* Deletes the watches that are no longer listed, and queues the rows that have changed.
 * `list_generation` comes from the engine's WatchStats. No transaction may be open. */
bool redis_sync_update(RedisSync *sync, uint64_t list_generation, GError **error);

/* Ordered from best to worst, so the state of several watches is the maximum of theirs. */
typedef enum {
    /* Redis matches the engine for every watch that the engine has rows for. */
    SYNC_CURRENT,
    /* Everything is right, but some stream should be rebuilt to free memory. */
    SYNC_STREAMS_BLOATED,
    /* Every hash is right, and so is the last day of every stream. */
    SYNC_OLD_HOURS_STALE,
    /* Every hash is right, and so is the newest hour of every stream. */
    SYNC_RECENT_HOURS_STALE,
    /* The keys of some watch have not been compared yet. */
    SYNC_UNVERIFIED,
} SyncState;

SyncState redis_sync_state(const RedisSync *sync);

/* The number of streams that wait for old hours to be rewritten. */
size_t redis_sync_stale_streams(const RedisSync *sync);

/* Compares some of the watches that are unverified or have stale recent hours, and queues the
 * writes that correct them. One call takes tens of milliseconds, so that updates can be published
 * between calls. */
bool redis_sync_reconcile_some(RedisSync *sync, GError **error);

/* Whether redis_sync_rewrite_some has work. */
bool redis_sync_can_rewrite(const RedisSync *sync);

/* Does a few milliseconds of work on streams that have stale old hours or are bloated. Sets
 * `entries` to the number that it queues or leaves to redis_sync_reconcile_some. */
bool redis_sync_rewrite_some(RedisSync *sync, size_t *entries, GError **error);

/* Checks that the keys of some watches are whole, and makes a watch unverified if they are not.
 * AUDIT_ROUNDS calls cover every watch. Call redis_sync_update at least once before. */
enum {
    AUDIT_ROUNDS = 20
};
bool redis_sync_audit_some(RedisSync *sync, GError **error);
