/* Rewrites the old entries of streams, a little at a time. A short stale tail is handed to
 * reconcile.c. A long one takes a rebuild, which is spread over as many calls as it needs. */
#include "sink/redis/synced_watch.h"

enum {
    /* One call writes about this many entries, which takes Redis a few milliseconds. */
    REWRITE_ENTRIES = 2000,
    /* The fixed cost of replacing a stream, expressed in entries. */
    REBUILD_OVERHEAD = 20,
};

void sync_abandon_rebuild(RedisSync *sync, const SyncedWatch *synced)
{
    if (sync->rebuilt != synced)
        return;
    LINK_QUEUE(writer_transaction(sync->writer), "UNLINK", sync->rebuild.copy.key);
    rebuild_clear(&sync->rebuild);
    sync->rebuilt = NULL;
}

/* One row more than is copied is read, so the newest hour is only ever copied by the last step. */
static bool continue_rebuild(RedisSync *sync, size_t *entries, GError **error)
{
    SyncedWatch *synced = sync->rebuilt;
    g_auto(Buffer) rows = {0};
    RowsCursor cursor;
    if (!synced_watch_rows(sync, synced, synced->stream.copied_until, REWRITE_ENTRIES + 1, &rows,
                           &cursor))
        return true;
    size_t count = BUFFER_COUNT(&rows, WatchRow);
    if (count > REWRITE_ENTRIES) {
        *entries += REWRITE_ENTRIES;
        return rebuild_copy(&sync->rebuild, sync->writer, BUFFER_ITEMS(&rows, WatchRow),
                            REWRITE_ENTRIES, error);
    }
    *entries += count + REBUILD_OVERHEAD;
    sync->rebuilt = NULL;
    return rebuild_finish(&sync->rebuild, sync->writer, &rows, cursor.from, error);
}

static void begin_rewrite(RedisSync *sync, SyncedWatch *synced, size_t *entries)
{
    HourStream *stream = &synced->stream;
    g_auto(Buffer) tail = {0};
    if (!synced_watch_rows(sync, synced, stream->old_stale_from, REWIND_ENTRIES_MAX + 1, &tail,
                           &(RowsCursor){0}))
        return;
    if (sync->writer->can_rewind && stream->old_stale_from != TIME_NO_START &&
        !hour_stream_is_bloated(stream) && BUFFER_COUNT(&tail, WatchRow) <= REWIND_ENTRIES_MAX) {
        *entries += BUFFER_COUNT(&tail, WatchRow);
        stream->recent_stale_from = MIN(stream->recent_stale_from, stream->old_stale_from);
        stream->old_stale_from = TIME_NO_END;
        return;
    }
    sync->rebuilt = synced;
    rebuild_begin(&sync->rebuild, stream, sync->writer, REBUILD_GRADUALLY_KEY);
}

bool synced_watch_needs_rewrite(const SyncedWatch *synced)
{
    return synced->verified && !synced->lacks_rows &&
           (synced->stream.old_stale_from != TIME_NO_END ||
            hour_stream_is_bloated(&synced->stream));
}

bool redis_sync_rewrite_some(RedisSync *sync, size_t *entries, GError **error)
{
    *entries = 0;
    for (size_t visited = 0; *entries < REWRITE_ENTRIES;) {
        if (sync->rebuilt && (!sync->rebuilt->verified || sync->rebuilt->lacks_rows))
            sync_abandon_rebuild(sync, sync->rebuilt);
        if (sync->rebuilt) {
            if (!continue_rebuild(sync, entries, error))
                return false;
        } else if (visited++ < sync->watches->len) {
            SyncedWatch *synced = sync->watches->pdata[sync->next_rewrite++ % sync->watches->len];
            if (synced_watch_needs_rewrite(synced))
                begin_rewrite(sync, synced, entries);
        } else {
            break;
        }
    }
    sync_review(sync);
    return true;
}
