/* Reads the keys of watches that are unverified or have stale recent hours, compares them with the
 * engine's rows, and writes what differs. */
#include "sink/redis/synced_watch.h"

enum {
    /* One round compares about this many rows. */
    ROUND_ROWS = 8000,
    /* The fixed cost of reading one watch's keys, expressed in rows. */
    ROUND_OVERHEAD = 8,
};

/* A watch that is about to be compared, with the rows that Redis should hold for it. */
typedef struct {
    SyncedWatch *synced;
    Buffer rows;
    RowsCursor cursor;
} Expected;

static void clear_expected(void *expected)
{
    buffer_clear(&((Expected *)expected)->rows);
}

static void choose_watches(RedisSync *sync, GArray *round)
{
    size_t cost = 0;
    for (size_t visited = 0; visited < sync->watches->len && cost < ROUND_ROWS; visited++) {
        Expected expected = {.synced =
                                 sync->watches->pdata[sync->next_reconcile++ % sync->watches->len]};
        SyncedWatch *synced = expected.synced;
        if (synced_watch_state(synced) < SYNC_RECENT_HOURS_STALE)
            continue;
        if (!synced->verified)
            synced->stream.recent_stale_from = TIME_NO_START;
        if (!synced_watch_rows(sync, synced, synced->stream.recent_stale_from, SIZE_MAX,
                               &expected.rows, &expected.cursor))
            continue;
        cost += ROUND_OVERHEAD + BUFFER_COUNT(&expected.rows, WatchRow);
        g_array_append_val(round, expected);
    }
}

/* `replies` are those of the hash and then of the stream. A stream that cannot be corrected in
 * place is rebuilt at once, because it may hold the rows of another query. */
static bool verify(RedisSync *sync, const Expected *expected, redisReply *const *replies,
                   GError **error)
{
    RedisWriter *writer = sync->writer;
    SyncedWatch *synced = expected->synced;
    sync_abandon_rebuild(sync, synced);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->watches_key, synced->watch->name,
               synced->watch->query);
    ownership_queue_watch(sync->ownership, writer, synced->watch->name);
    synced->cursor = expected->cursor;
    synced->verified = true;
    int64_t from = synced->cursor.from;
    if (!hourly_reconcile(&synced->hash, writer, replies[0], &expected->rows, from, error) ||
        !hour_stream_reconcile(&synced->stream, writer, replies + 1, &expected->rows, error))
        return false;
    if (synced->stream.old_stale_from == TIME_NO_END)
        return true;
    g_auto(Rebuild) rebuild = {0};
    rebuild_begin(&rebuild, &synced->stream, writer, REBUILD_AT_ONCE_KEY);
    return rebuild_finish(&rebuild, writer, &expected->rows, from, error);
}

/* Reads the keys of the chosen watches. WRONGTYPE only means that the key must be replaced. Any
 * other error is a failure. */
static GPtrArray *read_keys(RedisWriter *writer, const GArray *round, GError **error)
{
    if (!writer_commit_if_open(writer, error))
        return NULL;
    for (guint i = 0; i < round->len; i++) {
        const SyncedWatch *synced = g_array_index(round, Expected, i).synced;
        if (!synced->verified)
            hourly_queue_read(&synced->hash, writer);
        hour_stream_queue_reads(&synced->stream, writer);
    }
    g_autoptr(GPtrArray) replies = link_exchange(writer->link, error);
    for (guint i = 0; replies && i < replies->len; i++) {
        const redisReply *reply = replies->pdata[i];
        if (reply->type == REDIS_REPLY_ERROR && !g_str_has_prefix(reply->str, "WRONGTYPE") &&
            !reply_check(reply, error))
            return NULL;
    }
    return g_steal_pointer(&replies);
}

bool redis_sync_reconcile_some(RedisSync *sync, GError **error)
{
    g_autoptr(GArray) round = g_array_new(FALSE, FALSE, sizeof(Expected));
    g_array_set_clear_func(round, clear_expected);
    choose_watches(sync, round);
    g_autoptr(GPtrArray) replies = read_keys(sync->writer, round, error);
    if (!replies)
        return false;
    for (guint i = 0, at = 0; i < round->len; i++) {
        const Expected *expected = &g_array_index(round, Expected, i);
        SyncedWatch *synced = expected->synced;
        redisReply *const *own = (redisReply *const *)replies->pdata + at;
        at += STREAM_REPLIES + !synced->verified;
        bool written = synced->verified ? hour_stream_reconcile(&synced->stream, sync->writer, own,
                                                                &expected->rows, error)
                                        : verify(sync, expected, own, error);
        if (!written || !writer_commit_if_large(sync->writer, error))
            return false;
    }
    sync_review(sync);
    return true;
}
