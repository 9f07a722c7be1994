#include "sink/redis/mirror.h"

#include "sink/redis/hourly.h"
#include "sink/redis/stream.h"

enum {
    REPAIR_ROWS = 8000,
    /* What reading a watch costs even if it has no rows, in rows. */
    REPAIR_OVERHEAD = 8,
};

typedef struct {
    Watch *watch;
    HourlyHash hash;
    HourStream stream;
    RowsCursor cursor;
    bool known; /* the hash is as the cursor says */
} Copy;

struct Mirror {
    Writer *writer;
    WatchEngine *engine;
    char *watches_key;
    GPtrArray *copies; /* in order of name; NULL until the list is first read */
    uint64_t list_generation;
    size_t next_repair;
    MirrorState state;
    RowChanges changes;
};

static Copy *copy_new(const Writer *writer, const Watch *watch)
{
    Copy *copy = g_new0(Copy, 1);
    copy->watch = watch_new(watch->name, watch->query, watch->where);
    hourly_init(&copy->hash, writer, watch->name);
    hour_stream_init(&copy->stream, writer, watch->name);
    return copy;
}

static void copy_free(void *pointer)
{
    Copy *copy = pointer;
    if (!copy)
        return;
    watch_free(copy->watch);
    hourly_clear(&copy->hash);
    hour_stream_clear(&copy->stream);
    g_free(copy);
}

static MirrorState copy_state(const Copy *copy)
{
    if (!copy->known)
        return MIRROR_UNKNOWN;
    return copy->stream.stale_from == TIME_NO_END ? MIRROR_RIGHT : MIRROR_STREAMS_STALE;
}

Mirror *mirror_new(Writer *writer, WatchEngine *engine)
{
    Mirror *mirror = g_new(Mirror, 1);
    *mirror = (Mirror){.writer = writer,
                       .engine = engine,
                       .watches_key = writer_key(writer, "watches", NULL),
                       .state = MIRROR_UNKNOWN};
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    g_clear_pointer(&mirror->copies, g_ptr_array_unref);
    buffer_clear(&mirror->changes.rows);
    buffer_clear(&mirror->changes.expired);
    g_free(mirror->watches_key);
    g_free(mirror);
}

MirrorState mirror_state(const Mirror *mirror)
{
    return mirror->state;
}

/* A name enters `watches` with its first rows and leaves with its last, so that hash tells which
 * keys to delete, whoever wrote them. */
static bool drop_unlisted(Mirror *mirror, const GPtrArray *watches, GError **error)
{
    Writer *writer = mirror->writer;
    LINK_QUEUE(writer->link, "HKEYS", mirror->watches_key);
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
        Copy *gone = copy_new(writer, &(Watch){.name = (char *)name});
        LINK_QUEUE(writer_transaction(writer), "UNLINK", gone->hash.key, gone->stream.key);
        LINK_QUEUE(writer->link, "HDEL", mirror->watches_key, name);
        copy_free(gone);
        if (!writer_commit_if_large(writer, error))
            return false;
    }
    g_autofree char *scratch = writer_key(writer, "rebuild", NULL);
    LINK_QUEUE(writer_transaction(writer), "UNLINK", scratch);
    return true;
}

static bool follow_list(Mirror *mirror, GError **error)
{
    g_autoptr(GPtrArray) watches = watch_engine_list(mirror->engine, &mirror->list_generation);
    g_autoptr(GPtrArray) earlier = mirror->copies ? mirror->copies : g_ptr_array_new();
    mirror->copies = g_ptr_array_new_full(watches->len, copy_free);
    Copy **old = (Copy **)earlier->pdata;
    for (guint i = 0, at = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        while (at < earlier->len && strcmp(old[at]->watch->name, watch->name) < 0)
            at++;
        bool stays = at < earlier->len && g_str_equal(old[at]->watch->name, watch->name) &&
                     watch_means_the_same(old[at]->watch, watch);
        g_ptr_array_add(mirror->copies, stays ? old[at] : copy_new(mirror->writer, watch));
        if (stays)
            old[at++] = NULL;
    }
    return drop_unlisted(mirror, watches, error);
}

static bool update_copy(Mirror *mirror, Copy *copy, GError **error)
{
    RowChanges *changes = &mirror->changes;
    Writer *writer = mirror->writer;
    copy->known = watch_engine_row_changes(mirror->engine, copy->watch, &copy->cursor, changes);
    if (!copy->known)
        return true;
    return hourly_expire(&copy->hash, writer, BUFFER_ITEMS(&changes->expired, int64_t),
                         BUFFER_COUNT(&changes->expired, int64_t), error) &&
           hourly_write(&copy->hash, writer, BUFFER_ITEMS(&changes->rows, WatchRow),
                        BUFFER_COUNT(&changes->rows, WatchRow), error) &&
           hour_stream_update(&copy->stream, writer, changes, copy->cursor.from, error) &&
           writer_commit_if_large(writer, error);
}

bool mirror_update(Mirror *mirror, uint64_t list_generation, GError **error)
{
    bool relisted = !mirror->copies || list_generation != mirror->list_generation;
    if (relisted && !follow_list(mirror, error))
        return false;
    mirror->state = MIRROR_RIGHT;
    for (guint i = 0; i < mirror->copies->len; i++) {
        Copy *copy = mirror->copies->pdata[i];
        if (copy->known && !update_copy(mirror, copy, error))
            return false;
        mirror->state = MAX(mirror->state, copy_state(copy));
    }
    return true;
}

/* A copy whose reads are queued, and the rows that it should hold. */
typedef struct {
    Copy *copy;
    Buffer rows;
    RowsCursor cursor;
} Repair;

static void clear_repair(void *repair)
{
    buffer_clear(&((Repair *)repair)->rows);
}

/* Takes the copies in turn, so that none waits for ever. Returns the state of those left over. */
static MirrorState choose_repairs(Mirror *mirror, GArray *repairs)
{
    MirrorState rest = MIRROR_RIGHT;
    size_t first = mirror->next_repair;
    size_t cost = 0;
    for (size_t i = 0; i < mirror->copies->len; i++) {
        size_t index = (first + i) % mirror->copies->len;
        Repair repair = {.copy = mirror->copies->pdata[index]};
        Copy *copy = repair.copy;
        if (cost >= REPAIR_ROWS || copy_state(copy) == MIRROR_RIGHT) {
            rest = MAX(rest, copy_state(copy));
            continue;
        }
        if (!copy->known)
            copy->stream.stale_from = TIME_NO_START;
        if (!watch_engine_rows(mirror->engine, copy->watch, copy->stream.stale_from, &repair.rows,
                               &repair.cursor))
            continue;
        cost += REPAIR_OVERHEAD + BUFFER_COUNT(&repair.rows, WatchRow);
        mirror->next_repair = index + 1;
        g_array_append_val(repairs, repair);
    }
    return rest;
}

static bool repair_hash(Mirror *mirror, const Repair *repair, const redisReply *held,
                        GError **error)
{
    Copy *copy = repair->copy;
    LINK_QUEUE(writer_transaction(mirror->writer), "HSET", mirror->watches_key, copy->watch->name,
               copy->watch->query);
    copy->cursor = repair->cursor;
    copy->known = true;
    return hourly_reconcile(&copy->hash, mirror->writer, held, &repair->rows, copy->cursor.from,
                            error);
}

/* A key of the wrong type is one more thing to mend; any other error is a failure. */
static GPtrArray *read_copies(Writer *writer, const GArray *repairs, GError **error)
{
    if (writer->in_transaction && !writer_commit(writer, error))
        return NULL;
    for (guint i = 0; i < repairs->len; i++) {
        const Copy *copy = g_array_index(repairs, Repair, i).copy;
        if (!copy->known)
            hourly_ask(&copy->hash, writer);
        hour_stream_ask(&copy->stream, writer);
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

bool mirror_repair_some(Mirror *mirror, GError **error)
{
    g_autoptr(GArray) repairs = g_array_new(FALSE, FALSE, sizeof(Repair));
    g_array_set_clear_func(repairs, clear_repair);
    mirror->state = choose_repairs(mirror, repairs);
    if (repairs->len == 0)
        return true;
    g_autoptr(GPtrArray) replies = read_copies(mirror->writer, repairs, error);
    if (!replies)
        return false;
    redisReply *const *reply = (redisReply *const *)replies->pdata;
    for (guint i = 0; i < repairs->len; i++) {
        const Repair *repair = &g_array_index(repairs, Repair, i);
        if (!repair->copy->known && !repair_hash(mirror, repair, *reply++, error))
            return false;
        if (!hour_stream_repair(&repair->copy->stream, mirror->writer, reply, &repair->rows,
                                error) ||
            !writer_commit_if_large(mirror->writer, error))
            return false;
        reply += STREAM_REPLIES;
        mirror->state = MAX(mirror->state, copy_state(repair->copy));
    }
    return true;
}
