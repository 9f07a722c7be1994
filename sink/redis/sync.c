#include "sink/redis/sync.h"

#include "sink/redis/hourly.h"
#include "sink/redis/stream.h"

enum {
    /* One round of repairs compares about this many rows. */
    REPAIR_ROWS = 8000,
    /* The fixed cost of reading one watch's keys, expressed in rows. */
    REPAIR_OVERHEAD = 8,
};

typedef struct {
    Watch *watch;
    HourlyHash hash;
    HourStream stream;
    RowsCursor cursor;
    bool verified; /* the hash in Redis is known to hold the rows as of `cursor` */
} SyncedWatch;

struct RedisSync {
    RedisWriter *writer;
    WatchEngine *engine;
    char *watches_key;
    GPtrArray *watches; /* of SyncedWatch, by name; NULL until the list is first read */
    uint64_t list_generation;
    size_t next_repair;
    SyncState state;
    RowChanges changes;
};

static SyncedWatch *synced_watch_new(const RedisWriter *writer, const Watch *watch)
{
    SyncedWatch *synced = g_new0(SyncedWatch, 1);
    synced->watch = watch_new(watch->name, watch->query, watch->where);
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
    g_free(synced);
}

static SyncState synced_watch_state(const SyncedWatch *synced)
{
    if (!synced->verified)
        return SYNC_UNVERIFIED;
    return synced->stream.stale_from == TIME_NO_END ? SYNC_CURRENT : SYNC_STREAMS_STALE;
}

RedisSync *redis_sync_new(RedisWriter *writer, WatchEngine *engine)
{
    RedisSync *sync = g_new(RedisSync, 1);
    *sync = (RedisSync){.writer = writer,
                        .engine = engine,
                        .watches_key = writer_key(writer, "watches", NULL),
                        .state = SYNC_UNVERIFIED};
    return sync;
}

void redis_sync_free(RedisSync *sync)
{
    g_clear_pointer(&sync->watches, g_ptr_array_unref);
    buffer_clear(&sync->changes.rows);
    buffer_clear(&sync->changes.expired);
    g_free(sync->watches_key);
    g_free(sync);
}

SyncState redis_sync_state(const RedisSync *sync)
{
    return sync->state;
}

/* Deletes the keys of watches that are no longer listed. A name is added to PREFIX:watches together
 * with its first rows and removed together with its keys, so that hash also names the watches that
 * an earlier publisher left behind. */
static bool drop_unlisted(RedisSync *sync, const GPtrArray *watches, GError **error)
{
    RedisWriter *writer = sync->writer;
    LINK_QUEUE(writer->link, "HKEYS", sync->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < watches->len; i++)
        g_hash_table_add(listed, ((Watch *)watches->pdata[i])->name);
    for (size_t i = 0; i < reply_count(replies->pdata[0]); i++) {
        const char *name = reply_text(reply_element(replies->pdata[0], i));
        if (g_hash_table_contains(listed, name))
            continue;
        SyncedWatch *gone = synced_watch_new(writer, &(Watch){.name = (char *)name});
        LINK_QUEUE(writer_transaction(writer), "UNLINK", gone->hash.key, gone->stream.key);
        LINK_QUEUE(writer->link, "HDEL", sync->watches_key, name);
        synced_watch_free(gone);
        if (!writer_commit_if_large(writer, error))
            return false;
    }
    g_autofree char *scratch = writer_key(writer, "rebuild", NULL);
    LINK_QUEUE(writer_transaction(writer), "UNLINK", scratch);
    return true;
}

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
    return drop_unlisted(sync, watches, error);
}

static bool update_watch(RedisSync *sync, SyncedWatch *synced, GError **error)
{
    RowChanges *changes = &sync->changes;
    RedisWriter *writer = sync->writer;
    synced->verified =
        watch_engine_row_changes(sync->engine, synced->watch, &synced->cursor, changes);
    if (!synced->verified)
        return true;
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
    sync->state = SYNC_CURRENT;
    for (guint i = 0; i < sync->watches->len; i++) {
        SyncedWatch *synced = sync->watches->pdata[i];
        if (synced->verified && !update_watch(sync, synced, error))
            return false;
        sync->state = MAX(sync->state, synced_watch_state(synced));
    }
    return true;
}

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

/* Chooses the watches to repair, round-robin so that none is starved. Returns the worst state among
 * those that must wait for a later round. */
static SyncState choose_repairs(RedisSync *sync, GArray *repairs)
{
    SyncState rest = SYNC_CURRENT;
    size_t first = sync->next_repair;
    size_t cost = 0;
    for (size_t i = 0; i < sync->watches->len; i++) {
        size_t index = (first + i) % sync->watches->len;
        Repair repair = {.synced = sync->watches->pdata[index]};
        SyncedWatch *synced = repair.synced;
        if (cost >= REPAIR_ROWS || synced_watch_state(synced) == SYNC_CURRENT) {
            rest = MAX(rest, synced_watch_state(synced));
            continue;
        }
        if (!synced->verified)
            synced->stream.stale_from = TIME_NO_START;
        if (!watch_engine_rows(sync->engine, synced->watch, synced->stream.stale_from, &repair.rows,
                               &repair.cursor))
            continue;
        cost += REPAIR_OVERHEAD + BUFFER_COUNT(&repair.rows, WatchRow);
        sync->next_repair = index + 1;
        g_array_append_val(repairs, repair);
    }
    return rest;
}

static bool repair_hash(RedisSync *sync, const Repair *repair, const redisReply *held,
                        GError **error)
{
    SyncedWatch *synced = repair->synced;
    LINK_QUEUE(writer_transaction(sync->writer), "HSET", sync->watches_key, synced->watch->name,
               synced->watch->query);
    synced->cursor = repair->cursor;
    synced->verified = true;
    return hourly_reconcile(&synced->hash, sync->writer, held, &repair->rows, synced->cursor.from,
                            error);
}

/* Reads the keys of the chosen watches. WRONGTYPE only means that the key must be replaced. Any
 * other error is a failure. */
static GPtrArray *read_keys(RedisWriter *writer, const GArray *repairs, GError **error)
{
    if (writer->in_transaction && !writer_commit(writer, error))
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
    sync->state = choose_repairs(sync, repairs);
    if (repairs->len == 0)
        return true;
    g_autoptr(GPtrArray) replies = read_keys(sync->writer, repairs, error);
    if (!replies)
        return false;
    redisReply *const *reply = (redisReply *const *)replies->pdata;
    for (guint i = 0; i < repairs->len; i++) {
        const Repair *repair = &g_array_index(repairs, Repair, i);
        if (!repair->synced->verified && !repair_hash(sync, repair, *reply++, error))
            return false;
        if (!hour_stream_repair(&repair->synced->stream, sync->writer, reply, &repair->rows,
                                error) ||
            !writer_commit_if_large(sync->writer, error))
            return false;
        reply += STREAM_REPLIES;
        sync->state = MAX(sync->state, synced_watch_state(repair->synced));
    }
    return true;
}
