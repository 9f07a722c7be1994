/* Keeps the Redis keys of all watches in step with the watch engine, for as long as one connection
 * holds the lease. It stores a cursor for each watch, but no rows.
 *
 * A watch begins unverified: its keys are read and compared with the engine's rows before any
 * incremental change is written. After a failure, free the RedisSync. The next one compares
 * everything again. */
#pragma once

#include "sink/redis/writer.h"
#include "window/watch/engine.h"

typedef struct RedisSync RedisSync;

/* `writer` and `engine` must outlive the result. */
RedisSync *redis_sync_new(RedisWriter *writer, WatchEngine *engine);
void redis_sync_free(RedisSync *sync);

/* Queues the rows that have changed, and the deletion of watches that are no longer listed.
 * `list_generation` comes from the engine's WatchStats. No transaction may be open. */
bool redis_sync_update(RedisSync *sync, uint64_t list_generation, GError **error);

/* Ordered from best to worst, so the state of several watches is the maximum of theirs. */
typedef enum {
    /* Redis matches the engine for every watch that the engine has rows for. */
    SYNC_CURRENT,
    /* Every hash is up to date, but some stream needs repair. */
    SYNC_STREAMS_STALE,
    /* The keys of some watch have not been compared yet. */
    SYNC_UNVERIFIED,
} SyncState;

SyncState redis_sync_state(const RedisSync *sync);

/* Compares some of the watches that are unverified or stale, and queues the writes that repair
 * them. One call takes tens of milliseconds, so that updates can be published between calls. */
bool redis_sync_repair_some(RedisSync *sync, GError **error);
