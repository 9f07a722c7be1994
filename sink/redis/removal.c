#include "sink/redis/removal.h"

#include "sink/redis/hourly.h"
#include "sink/redis/owner_record.h"
#include "sink/redis/rebuild.h"
#include "sink/redis/row_text.h"

enum {
    /* A script can pass on only a few thousand arguments. */
    FIELDS_AT_ONCE = 1000,
    WATCHES_AT_ONCE = 200,
};

/* The name goes last, so that a deletion which is cut short is found and done again. */
static void queue_watch_deletion(RedisWriter *writer, const char *name)
{
    g_autofree char *hash = writer_key(writer, "hourly", name);
    g_autofree char *stream = writer_key(writer, "stream", name);
    g_autofree char *field = owner_record_watch_field(name);
    writer_queue_fenced(writer, "UNLINK", hash, NULL, 0);
    writer_queue_fenced(writer, "UNLINK", stream, NULL, 0);
    writer_queue_fenced(writer, "HDEL", writer->owner_key, (const char *const[]){field}, 1);
    writer_queue_fenced(writer, "HDEL", writer->watches_key, &name, 1);
}

bool removal_delete_watches(RedisWriter *writer, const char *const *names, GError **error)
{
    for (size_t i = 0; names[i]; i++) {
        queue_watch_deletion(writer, names[i]);
        if ((!names[i + 1] || (i + 1) % WATCHES_AT_ONCE == 0) && !writer_send_fenced(writer, error))
            return false;
    }
    return true;
}

/* Returns a new array of the names in `published` that `listed` lacks. It borrows them. */
static GPtrArray *find_unlisted(const redisReply *published, const GPtrArray *listed)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < listed->len; i++)
        g_hash_table_add(names, ((Watch *)listed->pdata[i])->name);
    GPtrArray *unlisted = g_ptr_array_new();
    for (size_t i = 0; i < reply_count(published); i++) {
        const char *name = reply_text(published->element[i]);
        if (!g_hash_table_contains(names, name))
            g_ptr_array_add(unlisted, (char *)name);
    }
    return unlisted;
}

/* Takes the watches that this directory may not delete out of `names`. */
static bool spare_others(RedisWriter *writer, const Ownership *ownership, GPtrArray *names,
                         GError **error)
{
    for (guint i = 0; i < names->len; i++)
        owner_record_queue_watch_read(writer, names->pdata[i]);
    g_autoptr(GPtrArray) publishers = link_exchange_checked(writer->link, error);
    if (!publishers)
        return false;
    const char *spared = NULL;
    for (guint i = publishers->len; i-- > 0;)
        if (!ownership_may_delete(ownership, reply_text(publishers->pdata[i])))
            spared = g_ptr_array_remove_index_fast(names, i);
    if (spared)
        g_warning("Redis has watches that only another monitor lists, such as '%s' (%u in all); "
                  "their rows are kept, but not updated unless you add them here too",
                  spared, publishers->len - names->len);
    return true;
}

static bool delete_half_built(RedisWriter *writer, const char *kind, GError **error)
{
    g_autofree char *key = writer_key(writer, kind, NULL);
    LINK_QUEUE(writer->link, "EXISTS", key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (replies && reply_integer(replies->pdata[0]))
        writer_queue_fenced(writer, "UNLINK", key, NULL, 0);
    return replies && writer_send_fenced(writer, error);
}

bool removal_delete_half_built(RedisWriter *writer, GError **error)
{
    return delete_half_built(writer, REBUILD_AT_ONCE_KEY, error) &&
           delete_half_built(writer, REBUILD_GRADUALLY_KEY, error);
}

bool removal_delete_unlisted(RedisWriter *writer, const Ownership *ownership,
                             const GPtrArray *listed, GError **error)
{
    LINK_QUEUE(writer->link, "HKEYS", writer->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    g_autoptr(GPtrArray) names = find_unlisted(replies->pdata[0], listed);
    if (!spare_others(writer, ownership, names, error))
        return false;
    g_ptr_array_add(names, NULL);
    return removal_delete_watches(writer, (const char *const *)names->pdata, error);
}

bool removal_delete_expired(RedisWriter *writer, const char *name, int64_t from, GError **error)
{
    g_autofree char *hash = writer_key(writer, "hourly", name);
    LINK_QUEUE(writer->link, "HKEYS", hash);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    const redisReply *fields = replies->pdata[0];
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    for (size_t i = 0; i < reply_count(fields); i++) {
        int64_t time = 0;
        const char *field = reply_text(fields->element[i]);
        if (hourly_parse_field(field, &time) && time < from)
            g_ptr_array_add(expired, (char *)field);
    }
    if (expired->len == 0)
        return true;
    g_autofree char *stream = writer_key(writer, "stream", name);
    char kept[ROW_NUMBER_SIZE];
    row_write_integer(kept, (int64_t)(reply_count(fields) - expired->len));
    writer_queue_fenced(writer, "XTRIM", stream, (const char *const[]){"MAXLEN", kept}, 2);
    for (guint done = 0; done < expired->len; done += FIELDS_AT_ONCE)
        writer_queue_fenced(writer, "HDEL", hash, (const char *const *)expired->pdata + done,
                            MIN(expired->len - done, FIELDS_AT_ONCE));
    return writer_send_fenced(writer, error);
}
