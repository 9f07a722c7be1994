#include "sink/redis/alerts.h"

#include "index/time/parse.h"
#include "sink/redis/stream.h"

/* The stream is trimmed to this many entries. They take about 10 MB, and are more than a reader
 * would want to catch up on. */
#define STREAM_LENGTH "10000"

/* Queues an XADD with a field for each key of the alert's JSON. Strings are written as they are,
 * other values as JSON, and nulls are left out. */
static void add_entry(AlertStream *stream, RedisWriter *writer, const Alert *alert)
{
    stream->last_entry = MAX(alert->id, stream->last_entry + 1);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup("XADD"));
    g_ptr_array_add(words, writer_key(writer, "alerts", NULL));
    g_ptr_array_add(words, g_strdup("MAXLEN"));
    g_ptr_array_add(words, g_strdup(STREAM_LENGTH));
    g_ptr_array_add(words, g_strdup_printf("%" G_GINT64_FORMAT "-0", stream->last_entry));
    json_auto_t *object = alert_to_json(alert, NULL);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        if (json_is_null(value))
            continue;
        g_ptr_array_add(words, g_strdup(json_object_iter_key(at)));
        g_ptr_array_add(words, json_is_string(value)
                                   ? g_strdup(json_string_value(value))
                                   : json_dumps(value, ALERT_JSON_FLAGS | JSON_ENCODE_ANY));
    }
    link_queue(writer_transaction(writer), (const char *const *)words->pdata, words->len);
}

static bool has_field(const redisReply *entry, const char *name, const char *value)
{
    return g_str_equal(reply_field(reply_element(entry, 1), name), value);
}

static bool fired_no_earlier(const redisReply *entry, const Alert *alert)
{
    const char *text = reply_field(reply_element(entry, 1), "fired_at");
    int64_t fired_at = 0;
    return time_parse(slice_of(text), &(TimeRules){0}, &fired_at) == TIME_PARSED &&
           fired_at >= alert->fired_at;
}

/* Whether another monitor's entry has told what `alert` tells. The two may have seen the stories in
 * different orders, so the first alert of an episode is repeated by any of the day before. */
static bool covers(const redisReply *entry, const Alert *alert)
{
    bool is_batch = alert->kind == ALERT_STORY;
    if (!has_field(entry, "watch", alert->watch) || !has_field(entry, "query", alert->query) ||
        has_field(entry, "kind", alert_kind_name(ALERT_STORY)) != is_batch)
        return false;
    return (!is_batch && alert->escalation == ESCALATION_NONE) || fired_no_earlier(entry, alert);
}

/* A standby raises the same alerts as the active publisher, but under other ids, and must not
 * repeat them when it takes over. `own_ids` is a set of the ids of this monitor's alerts. */
static bool was_published(const redisReply *newest_first, GHashTable *own_ids, const Alert *alert)
{
    for (size_t i = 0; i < reply_count(newest_first); i++) {
        const redisReply *entry = newest_first->element[i];
        if (alert->id - stream_entry_id(entry).time >= DAY_MS)
            break;
        int64_t id = stream_entry_number(entry, "id");
        if (!g_hash_table_contains(own_ids, &id) && covers(entry, alert))
            return true;
    }
    return false;
}

bool alert_stream_reconcile(AlertStream *stream, RedisWriter *writer, WatchEngine *engine,
                            GError **error)
{
    g_autofree char *key = writer_key(writer, "alerts", NULL);
    LINK_QUEUE(writer->link, "XREVRANGE", key, "+", "-", "COUNT", G_STRINGIFY(LIMIT_ALERTS_KEPT));
    g_autoptr(GPtrArray) replies = link_exchange_checked(writer->link, error);
    if (!replies)
        return false;
    int64_t top = stream_entry_id(reply_element(replies->pdata[0], 0)).time;
    *stream = (AlertStream){.last_entry = top};
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(engine, 0);
    g_autoptr(GHashTable) own_ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < alerts->len; i++)
        g_hash_table_add(own_ids, &((Alert *)alerts->pdata[i])->id);
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        if (alert->id > top && !was_published(replies->pdata[0], own_ids, alert))
            add_entry(stream, writer, alert);
        stream->last_alert = alert->id;
    }
    return true;
}

void alert_stream_update(AlertStream *stream, RedisWriter *writer, WatchEngine *engine)
{
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(engine, stream->last_alert);
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        add_entry(stream, writer, alert);
        stream->last_alert = alert->id;
    }
}
