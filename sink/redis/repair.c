/* Reads the keys of watches that are unverified or have stale recent hours, compares them with the
 * engine's rows, and writes what differs. */
#include "sink/redis/synced_watch.h"

enum {
    /* One round of repairs compares about this many rows. */
    REPAIR_ROWS = 8000,
    /* The fixed cost of reading one watch's keys, expressed in rows. */
    REPAIR_OVERHEAD = 8,
};

/* A watch that is about to be compared, with the rows that Redis should hold for it. */
typedef struct {
    SyncedWatch *synced;
    Buffer rows;
    RowsCursor cursor;
} Repair;

static void clear_repair(void *repair)
{
    buffer_clear(&((Repair *)repair)->rows);
}

static void choose_repairs(RedisSync *sync, GArray *repairs)
{
    size_t cost = 0;
    for (size_t visited = 0; visited < sync->watches->len && cost < REPAIR_ROWS; visited++) {
        Repair repair = {.synced = sync->watches->pdata[sync->next_repair++ % sync->watches->len]};
        SyncedWatch *synced = repair.synced;
        if (synced_watch_state(synced) < SYNC_RECENT_HOURS_STALE)
            continue;
        if (!synced->verified)
            synced->stream.recent_stale_from = TIME_NO_START;
        if (!synced_watch_rows(sync, synced, synced->stream.recent_stale_from, SIZE_MAX,
                               &repair.rows, &repair.cursor))
            continue;
        cost += REPAIR_OVERHEAD + BUFFER_COUNT(&repair.rows, WatchRow);
        g_array_append_val(repairs, repair);
    }
}

/* `replies` are those of the hash and then of the stream. A stream that cannot be repaired in place
 * is rebuilt at once, because it may hold the rows of another query. */
static bool verify(RedisSync *sync, const Repair *repair, redisReply *const *replies,
                   GError **error)
{
    RedisWriter *writer = sync->writer;
    SyncedWatch *synced = repair->synced;
    sync_abandon_rebuild(sync, synced);
    LINK_QUEUE(writer_transaction(writer), "HSET", writer->watches_key, synced->watch->name,
               synced->watch->query);
    dataset_queue_watch(sync->dataset, writer, synced->watch->name);
    synced->cursor = repair->cursor;
    synced->verified = true;
    int64_t from = synced->cursor.from;
    if (!hourly_reconcile(&synced->hash, writer, replies[0], &repair->rows, from, error) ||
        !hour_stream_repair(&synced->stream, writer, replies + 1, &repair->rows, error))
        return false;
    if (synced->stream.old_stale_from == TIME_NO_END)
        return true;
    g_auto(Rebuild) rebuild = {0};
    rebuild_begin(&rebuild, &synced->stream, writer, REBUILD_AT_ONCE_KEY);
    return rebuild_finish(&rebuild, writer, &repair->rows, from, error);
}

/* Reads the keys of the chosen watches. WRONGTYPE only means that the key must be replaced. Any
 * other error is a failure. */
static GPtrArray *read_keys(RedisWriter *writer, const GArray *repairs, GError **error)
{
    if (!writer_commit_if_open(writer, error))
        return NULL;
    for (guint i = 0; i < repairs->len; i++) {
        const SyncedWatch *synced = g_array_index(repairs, Repair, i).synced;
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

bool redis_sync_repair_some(RedisSync *sync, GError **error)
{
    g_autoptr(GArray) repairs = g_array_new(FALSE, FALSE, sizeof(Repair));
    g_array_set_clear_func(repairs, clear_repair);
    choose_repairs(sync, repairs);
    g_autoptr(GPtrArray) replies = read_keys(sync->writer, repairs, error);
    if (!replies)
        return false;
    for (guint i = 0, at = 0; i < repairs->len; i++) {
        const Repair *repair = &g_array_index(repairs, Repair, i);
        SyncedWatch *synced = repair->synced;
        redisReply *const *own = (redisReply *const *)replies->pdata + at;
        at += STREAM_REPLIES + !synced->verified;
        bool repaired = synced->verified ? hour_stream_repair(&synced->stream, sync->writer, own,
                                                              &repair->rows, error)
                                         : verify(sync, repair, own, error);
        if (!repaired || !writer_commit_if_large(sync->writer, error))
            return false;
    }
    sync_review(sync);
    return true;
}
