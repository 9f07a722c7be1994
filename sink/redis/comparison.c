#include "sink/redis/comparison.h"

#include "index/query/parse/upgrade.h"
#include "index/query/tally.h"
#include "sink/redis/stream.h"
#include "window/hourly/delta.h"
#include "window/watch/references.h"

/* This many rows are compared at each end of a stream. */
#define SAMPLE_ROWS "8"

/* A watch with a filter may have no rows, so several are tried. */
enum {
    WATCHES_TRIED = 16
};

/* The hits of a query that tests tone are not compared, as another model may have counted them. */
static bool entries_agree(QueryContext *context, const redisReply *entries,
                          const Snapshot *snapshot, Selection selection)
{
    size_t equal = 0;
    for (size_t i = 0; i < reply_count(entries); i++) {
        const redisReply *entry = entries->element[i];
        int64_t time = stream_entry_id(entry).time;
        selection.range = (TimeRange){time, time + HOUR_MS};
        Tally tally = {0};
        equal +=
            tally_snapshot(context, snapshot, &selection, false, &tally, NULL) &&
            (query_has_tone(selection.query) || tally.hits == stream_entry_number(entry, "hits")) &&
            tally.total == stream_entry_number(entry, "total");
    }
    return equal > 0 && 2 * equal >= reply_count(entries);
}

/* A key of another type gives an error reply, which counts as having no rows. */
static bool compare_rows(Comparison *comparison, RedisWriter *writer, const Watch *watch,
                         QueryContext *context, const Snapshot *snapshot, Corpus corpus,
                         GError **error)
{
    g_autofree char *key = writer_key(writer, "stream", watch->name);
    LINK_QUEUE(writer->link, "XRANGE", key, "-", "+", "COUNT", SAMPLE_ROWS);
    LINK_QUEUE(writer->link, "XREVRANGE", key, "+", "-", "COUNT", SAMPLE_ROWS);
    g_autoptr(GPtrArray) ends = link_exchange(writer->link, error);
    if (!ends)
        return false;
    comparison->has_rows = reply_count(ends->pdata[0]) > 0;
    g_autoptr(Query) query = query_parse(watch_counted_query(watch), corpus, NULL, NULL);
    g_autoptr(Query) where =
        watch->where ? query_parse_where(watch_counted_where(watch), corpus, NULL, NULL) : NULL;
    const Selection selection = {.query = query, .where = where};
    comparison->oldest_agree =
        query && snapshot && entries_agree(context, ends->pdata[0], snapshot, selection);
    comparison->newest_agree =
        query && snapshot && entries_agree(context, ends->pdata[1], snapshot, selection);
    return true;
}

/* `published` may be NULL. If the first release wrote it, the list now spells it as upgraded. */
static bool is_same_query(const char *published, const char *listed)
{
    if (!published || !g_utf8_validate(published, -1, NULL))
        return false;
    g_autofree char *upgraded = query_upgrade(published);
    return g_str_equal(published, listed) || g_str_equal(upgraded, listed);
}

bool comparison_make(Comparison *comparison, RedisWriter *writer, const char *directory,
                     const DirectoryContents *contents, GError **error)
{
    LINK_QUEUE(writer->link, "HGETALL", writer->watches_key);
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    g_autoptr(GPtrArray) watches = replies ? watch_list_read(directory, error) : NULL;
    if (!watches)
        return false;
    g_autoptr(GHashTable) published = reply_to_table(replies->pdata[0]);
    Corpus corpus = CORPUS_STORIES;
    g_autoptr(Snapshot) snapshot = contents->read(contents->context, &corpus);
    *comparison = (Comparison){.has_stories = snapshot && count_live_stories(snapshot) > 0};
    g_autoptr(QueryContext) context = query_context_new();
    query_context_use_lexicons(context, directory);
    guint listed = watches->len;
    for (guint i = 0; contents->new_watches && i < contents->new_watches->len; i++) {
        const Watch *added = contents->new_watches->pdata[i];
        g_ptr_array_add(watches, watch_new(added->name, added->query, added->where));
    }
    watch_references_expand(watches);
    for (guint i = 0, tried = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        if (!is_same_query(g_hash_table_lookup(published, watch->name), watch->query))
            continue;
        g_hash_table_remove(published, watch->name);
        comparison->shares_watch = true;
        comparison->had_shared_watch |= i < listed;
        if (tried++ < WATCHES_TRIED && !comparison->has_rows &&
            !compare_rows(comparison, writer, watch, context, snapshot, corpus, error))
            return false;
    }
    comparison->shares_all = g_hash_table_size(published) == 0;
    return true;
}
