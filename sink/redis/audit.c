/* Notices keys that Redis has evicted, or that someone has deleted. An update creates such a key
 * again with only the newest rows, so it is the lengths that are compared. */
#include "sink/redis/synced_watch.h"

enum {
    REPLY_LISTED,
    REPLY_HASH_LENGTH,
    REPLY_STREAM_LENGTH,
    REPLIES_PER_WATCH,
};

/* The lengths that a watch's keys have once the queued writes are committed. */
typedef struct {
    SyncedWatch *synced;
    int64_t hash;
    int64_t stream;
} Lengths;

/* The rows must be of the generation that was written, so a pass of the engine between the update
 * and their count makes it start again. It adds nothing for a watch that has no rows. */
static bool add_lengths(RedisSync *sync, SyncedWatch *synced, GArray *expected, GError **error)
{
    g_auto(Buffer) rows = {0};
    RowsCursor cursor;
    do {
        rows.length = 0;
        if (!synced_watch_update(sync, synced, error))
            return false;
        if (!synced->verified ||
            !synced_watch_rows(sync, synced, TIME_NO_START, SIZE_MAX, &rows, &cursor))
            return true;
    } while (cursor.generation != synced->cursor.generation);
    size_t count = BUFFER_COUNT(&rows, WatchRow);
    const Lengths lengths = {synced, (int64_t)count,
                             (int64_t)stream_count_entries(BUFFER_ITEMS(&rows, WatchRow), count)};
    g_array_append_val(expected, lengths);
    return true;
}

/* A stale stream may have any length, and is rebuilt if its rewriting finds it cut short. */
static bool is_intact(const Lengths *lengths, redisReply *const *replies)
{
    return reply_integer(replies[REPLY_LISTED]) &&
           reply_integer(replies[REPLY_HASH_LENGTH]) == lengths->hash &&
           (reply_integer(replies[REPLY_STREAM_LENGTH]) == lengths->stream ||
            synced_watch_state(lengths->synced) > SYNC_STREAMS_BLOATED);
}

static void note_loss(RedisSync *sync, SyncedWatch *synced)
{
    synced->verified = false;
    if (!sync->has_logged_eviction)
        g_warning("Redis has lost rows of watch '%s', which are written again; if it evicts keys, "
                  "raise its maxmemory or lower --redis-retain",
                  synced->watch->name);
    sync->has_logged_eviction = true;
}

static bool compare_lengths(RedisSync *sync, const GArray *expected, GError **error)
{
    RedisWriter *writer = sync->writer;
    for (guint i = 0; i < expected->len; i++) {
        const SyncedWatch *synced = g_array_index(expected, Lengths, i).synced;
        LINK_QUEUE(writer->link, "HEXISTS", writer->watches_key, synced->watch->name);
        LINK_QUEUE(writer->link, "HLEN", synced->hash.key);
        LINK_QUEUE(writer->link, "XLEN", synced->stream.end.key);
    }
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    redisReply *const *own = replies ? (redisReply *const *)replies->pdata : NULL;
    for (guint i = 0; replies && i < expected->len; i++, own += REPLIES_PER_WATCH) {
        const Lengths *lengths = &g_array_index(expected, Lengths, i);
        if (!is_intact(lengths, own))
            note_loss(sync, lengths->synced);
    }
    return replies != NULL;
}

bool redis_sync_audit_some(RedisSync *sync, GError **error)
{
    g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(Lengths));
    size_t count = (sync->watches->len + AUDIT_ROUNDS - 1) / AUDIT_ROUNDS;
    for (size_t i = 0; i < count; i++) {
        SyncedWatch *synced = sync->watches->pdata[sync->next_audit++ % sync->watches->len];
        if (synced->verified && !add_lengths(sync, synced, expected, error))
            return false;
    }
    if (!writer_commit_if_open(sync->writer, error) || !compare_lengths(sync, expected, error))
        return false;
    sync_review(sync);
    return true;
}
