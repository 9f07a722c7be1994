/* Reads the keys of watches that are unverified or have stale recent hours, compares them with the
 * engine's rows, and writes what differs. */
#include "sink/redis/inherited.h"
#include "sink/redis/owner_record.h"
#include "sink/redis/synced_watch.h"

enum {
    /* One round compares about this many rows. */
    ROUND_ROWS = 8000,
    /* The fixed cost of reading one watch's keys, expressed in rows. */
    ROUND_OVERHEAD = 8,
};

/* The replies for an unverified watch begin with these, and go on with those of its stream. */
enum {
    REPLY_OWNER_NOTE,
    REPLY_HASH,
    REPLY_STREAM,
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
        if (!synced->verified) {
            synced->stream.recent_stale_from = TIME_NO_START;
            buffer_clear(&synced->inherited);
        }
        if (!synced_watch_rows(sync, synced, synced->stream.recent_stale_from, SIZE_MAX,
                               &expected.rows, &expected.cursor))
            continue;
        cost += ROUND_OVERHEAD + BUFFER_COUNT(&expected.rows, WatchRow);
        g_array_append_val(round, expected);
    }
}

static void inherit_rows(RedisSync *sync, Expected *expected, const redisReply *held)
{
    SyncedWatch *synced = expected->synced;
    inherited_find(&synced->inherited, held, &expected->rows, expected->cursor.from);
    inherited_merge(&synced->inherited, TIME_NO_START, SIZE_MAX, &expected->rows);
    if (synced->inherited.length && !sync->has_logged_inheritance) {
        g_warning("this directory lacks stories that another monitor has published, so Redis keeps "
                  "their rows, such as %zu hours of '%s'; --redis-take-over drops them",
                  BUFFER_COUNT(&synced->inherited, WatchRow), synced->watch->name);
        sync->has_logged_inheritance = true;
    }
}

static void keep_lost_hours(RedisSync *sync, Expected *expected, const redisReply *held)
{
    Buffer *inherited = &expected->synced->inherited;
    g_auto(Buffer) lost = {0};
    watch_engine_lost_hours(sync->engine, &lost);
    inherited_add_lost(inherited, held, &lost, expected->cursor.from);
    inherited_merge(inherited, TIME_NO_START, SIZE_MAX, &expected->rows);
}

/* A stream that cannot be corrected in place is rebuilt at once, because it may hold the rows of
 * another query. */
static bool verify(RedisSync *sync, Expected *expected, redisReply *const *replies, GError **error)
{
    RedisWriter *writer = sync->writer;
    SyncedWatch *synced = expected->synced;
    sync_abandon_rebuild(sync, synced);
    const char *note = reply_text(replies[REPLY_OWNER_NOTE]);
    if (ownership_may_inherit(sync->ownership, synced->watch, note))
        inherit_rows(sync, expected, replies[REPLY_HASH]);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->watches_key, synced->watch->name,
               synced->watch->query);
    ownership_queue_watch(sync->ownership, writer, synced->watch, synced->inherited.length > 0);
    if (ownership_note_describes(note, synced->watch))
        keep_lost_hours(sync, expected, replies[REPLY_HASH]);
    synced->cursor = expected->cursor;
    synced->verified = true;
    int64_t from = synced->cursor.from;
    if (!hourly_reconcile(&synced->hash, writer, replies[REPLY_HASH], &expected->rows, from,
                          error) ||
        !hour_stream_reconcile(&synced->stream, writer, replies + REPLY_STREAM, &expected->rows,
                               error))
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
        if (!synced->verified) {
            owner_record_queue_watch_read(writer, synced->watch->name);
            hourly_queue_read(&synced->hash, writer);
        }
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
        Expected *expected = &g_array_index(round, Expected, i);
        SyncedWatch *synced = expected->synced;
        redisReply *const *own = (redisReply *const *)replies->pdata + at;
        at += STREAM_REPLIES + (synced->verified ? 0 : REPLY_STREAM);
        bool written = synced->verified ? hour_stream_reconcile(&synced->stream, sync->writer, own,
                                                                &expected->rows, error)
                                        : verify(sync, expected, own, error);
        if (!written || !writer_commit_if_large(sync->writer, error))
            return false;
    }
    sync_review(sync);
    return true;
}
