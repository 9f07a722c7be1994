#include "sink/redis/sync.h"

#include "sink/redis/inherited.h"
#include "sink/redis/removal.h"
#include "sink/redis/synced_watch.h"

static SyncedWatch *synced_watch_new(const RedisWriter *writer, const Watch *watch)
{
    SyncedWatch *synced = g_new0(SyncedWatch, 1);
    synced->watch = watch_copy(watch);
    hourly_init(&synced->hash, writer, watch->name);
    hour_stream_init(&synced->stream, writer, watch->name);
    return synced;
}

static void synced_watch_free(void *pointer)
{
    SyncedWatch *synced = pointer;
    if (!synced)
        return;
    watch_free(synced->watch);
    hourly_clear(&synced->hash);
    hour_stream_clear(&synced->stream);
    buffer_clear(&synced->inherited);
    g_free(synced);
}

SyncState synced_watch_state(const SyncedWatch *synced)
{
    const HourStream *stream = &synced->stream;
    if (synced->lacks_rows)
        return SYNC_CURRENT;
    if (!synced->verified)
        return SYNC_UNVERIFIED;
    if (stream->recent_stale_from != TIME_NO_END)
        return SYNC_RECENT_HOURS_STALE;
    if (stream->old_stale_from != TIME_NO_END)
        return SYNC_OLD_HOURS_STALE;
    return hour_stream_is_bloated(stream) ? SYNC_STREAMS_BLOATED : SYNC_CURRENT;
}

bool synced_watch_rows(const RedisSync *sync, SyncedWatch *synced, int64_t from, size_t limit,
                       Buffer *rows, RowsCursor *cursor)
{
    synced->lacks_rows = !watch_engine_rows(sync->engine, synced->watch, from, limit, rows, cursor);
    if (!synced->lacks_rows)
        inherited_merge(&synced->inherited, MAX(from, cursor->from), limit, rows);
    return !synced->lacks_rows;
}

void sync_review(RedisSync *sync)
{
    sync->state = SYNC_CURRENT;
    sync->stale_streams = 0;
    sync->can_rewrite = false;
    for (guint i = 0; i < sync->watches->len; i++) {
        const SyncedWatch *synced = sync->watches->pdata[i];
        sync->state = MAX(sync->state, synced_watch_state(synced));
        sync->stale_streams += synced->stream.old_stale_from != TIME_NO_END;
        sync->can_rewrite |= synced_watch_needs_rewrite(synced);
    }
}

RedisSync *redis_sync_new(RedisWriter *writer, WatchEngine *engine, const Ownership *ownership)
{
    RedisSync *sync = g_new(RedisSync, 1);
    *sync = (RedisSync){
        .writer = writer, .engine = engine, .ownership = ownership, .state = SYNC_UNVERIFIED};
    return sync;
}

void redis_sync_free(RedisSync *sync)
{
    rebuild_clear(&sync->rebuild);
    g_clear_pointer(&sync->watches, g_ptr_array_unref);
    buffer_clear(&sync->changes.rows);
    buffer_clear(&sync->changes.expired);
    g_free(sync);
}

SyncState redis_sync_state(const RedisSync *sync)
{
    return sync->state;
}

size_t redis_sync_stale_streams(const RedisSync *sync)
{
    return sync->stale_streams;
}

bool redis_sync_can_rewrite(const RedisSync *sync)
{
    return sync->can_rewrite;
}

/* A name is added to PREFIX:watches together with its first rows and removed after its keys, so
 * that hash also names the watches that an earlier publisher left behind. */
static bool follow_list(RedisSync *sync, GError **error)
{
    g_autoptr(GPtrArray) watches = watch_engine_list(sync->engine, &sync->list_generation);
    g_autoptr(GPtrArray) earlier = sync->watches ? sync->watches : g_ptr_array_new();
    sync->watches = g_ptr_array_new_full(watches->len, synced_watch_free);
    SyncedWatch **old = (SyncedWatch **)earlier->pdata;
    for (guint i = 0, at = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        while (at < earlier->len && strcmp(old[at]->watch->name, watch->name) < 0)
            at++;
        bool stays = at < earlier->len && g_str_equal(old[at]->watch->name, watch->name) &&
                     watch_same_definition(old[at]->watch, watch);
        g_ptr_array_add(sync->watches, stays ? old[at] : synced_watch_new(sync->writer, watch));
        if (stays)
            old[at++] = NULL;
    }
    bool deleted = removal_delete_unlisted(sync->writer, sync->ownership, watches, error);
    for (guint i = 0; i < earlier->len; i++)
        if (old[i])
            sync_abandon_rebuild(sync, old[i]);
    return deleted;
}

bool synced_watch_update(RedisSync *sync, SyncedWatch *synced, GError **error)
{
    RowChanges *changes = &sync->changes;
    RedisWriter *writer = sync->writer;
    synced->verified =
        watch_engine_row_changes(sync->engine, synced->watch, &synced->cursor, changes);
    if (!synced->verified)
        return true;
    inherited_adjust_changes(&synced->inherited, synced->cursor.from, changes);
    return hourly_expire(&synced->hash, writer, BUFFER_ITEMS(&changes->expired, int64_t),
                         BUFFER_COUNT(&changes->expired, int64_t), error) &&
           hourly_write(&synced->hash, writer, BUFFER_ITEMS(&changes->rows, WatchRow),
                        BUFFER_COUNT(&changes->rows, WatchRow), error) &&
           hour_stream_update(&synced->stream, writer, changes, synced->cursor.from, error) &&
           writer_commit_if_large(writer, error);
}

bool redis_sync_update(RedisSync *sync, uint64_t list_generation, GError **error)
{
    bool relisted = !sync->watches || list_generation != sync->list_generation;
    if (relisted && !follow_list(sync, error))
        return false;
    for (guint i = 0; i < sync->watches->len; i++) {
        SyncedWatch *synced = sync->watches->pdata[i];
        synced->lacks_rows = false;
        if (synced->verified && !synced_watch_update(sync, synced, error))
            return false;
    }
    sync_review(sync);
    return true;
}
