/* What the publisher knows about the Redis keys of one watch. These files share it:
 *
 *     sync.c          writes what has changed
 *     reconcile.c     compares keys with the engine, and writes what differs
 *     old_entries.c   rewrites the old entries of streams, at a limited rate
 *     audit.c         notices keys that Redis has evicted */
#pragma once

#include "sink/redis/hourly.h"
#include "sink/redis/rebuild.h"
#include "sink/redis/sync.h"

typedef struct {
    Watch *watch;
    HourlyHash hash;
    HourStream stream;
    RowsCursor cursor;
    Buffer inherited; /* as in inherited.h */
    bool verified;    /* the hash in Redis is known to hold the rows as of `cursor` */
    /* The engine had no rows for it when last asked, so nothing is due until the next update. */
    bool lacks_rows;
} SyncedWatch;

struct RedisSync {
    RedisWriter *writer;
    WatchEngine *engine;
    const Ownership *ownership;
    GPtrArray *watches; /* of SyncedWatch, by name; NULL until the list is first read */
    uint64_t list_generation;
    RowChanges changes;
    SyncState state;
    size_t stale_streams;
    bool can_rewrite;
    /* Each kind of work goes round the watches, so that none is starved. These index `watches`. */
    size_t next_reconcile;
    size_t next_rewrite;
    size_t next_audit;
    SyncedWatch *rebuilt; /* the watch whose stream `rebuild` is rebuilding, or NULL */
    Rebuild rebuild;
    /* Each of these is logged only once. */
    bool has_logged_inheritance;
    bool has_logged_eviction;
};

SyncState synced_watch_state(const SyncedWatch *synced);

/* Whether its stream has stale old hours or is bloated, and can be rewritten now. */
bool synced_watch_needs_rewrite(const SyncedWatch *synced);

/* Queues the changes of a verified watch, or else makes it unverified. */
bool synced_watch_update(RedisSync *sync, SyncedWatch *synced, GError **error);

/* Works as watch_engine_rows does, with the inherited rows, and sets `lacks_rows` if that fails. */
bool synced_watch_rows(const RedisSync *sync, SyncedWatch *synced, int64_t from, size_t limit,
                       Buffer *rows, RowsCursor *cursor);

/* Sets `state`, `stale_streams` and `can_rewrite` from the states of all watches. */
void sync_review(RedisSync *sync);

/* Gives up the gradual rebuild if it is this watch's, and queues the deletion of its copy. */
void sync_abandon_rebuild(RedisSync *sync, const SyncedWatch *synced);
