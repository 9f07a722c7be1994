#include "sink/redis/hourly.h"

#include "index/time/parse.h"
#include "sink/redis/row_text.h"

/* One HSET or HDEL covers at most this many rows. */
enum {
    ROWS_AT_ONCE = 128
};

void hourly_init(HourlyHash *hash, const RedisWriter *writer, const char *name)
{
    json_auto_t *string = json_string(name);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    hash->key = writer_key(writer, "hourly", name);
    hash->announcement = g_strdup_printf("{\"watch\":%s,\"time\":\"", quoted);
}

void hourly_clear(HourlyHash *hash)
{
    g_free(hash->key);
    g_free(hash->announcement);
}

static void announce(const HourlyHash *hash, RedisWriter *writer, const char *hour,
                     const char *json, GString *message)
{
    g_string_assign(message, hash->announcement);
    g_string_append(message, hour);
    g_string_append(message, "\",");
    g_string_append(message, json + strlen("{"));
    LINK_QUEUE(writer_transaction(writer), "PUBLISH", writer->updates_channel, message->str);
}

static void write_some(const HourlyHash *hash, RedisWriter *writer, const WatchRow *rows,
                       size_t count)
{
    Link *link = writer_transaction(writer);
    RowText texts[ROWS_AT_ONCE];
    char json[ROWS_AT_ONCE][ROW_JSON_SIZE];
    const char *words[2 + 2 * ROWS_AT_ONCE];
    size_t word_count = 0;
    words[word_count++] = "HSET";
    words[word_count++] = hash->key;
    g_autoptr(GString) message = g_string_sized_new(ROW_JSON_SIZE);
    for (size_t i = 0; i < count; i++) {
        row_text_init(&texts[i], &rows[i]);
        row_text_json(&texts[i], json[i]);
        announce(hash, writer, texts[i].hour, json[i], message);
        if (rows[i].total) {
            words[word_count++] = texts[i].hour;
            words[word_count++] = json[i];
        } else {
            LINK_QUEUE(link, "HDEL", hash->key, texts[i].hour);
        }
    }
    if (word_count > 2)
        link_queue(link, words, word_count);
    writer->rows += count;
}

bool hourly_write(const HourlyHash *hash, RedisWriter *writer, const WatchRow *rows, size_t count,
                  GError **error)
{
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        write_some(hash, writer, rows + done, MIN(count - done, ROWS_AT_ONCE));
        if (!writer_commit_if_huge(writer, error))
            return false;
    }
    return true;
}

static bool delete_fields(const HourlyHash *hash, RedisWriter *writer, const char *const *fields,
                          size_t count, GError **error)
{
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        size_t some = MIN(count - done, ROWS_AT_ONCE);
        Link *link = writer_transaction(writer);
        link_begin(link, 2 + some);
        link_words(link, (const char *const[]){"HDEL", hash->key}, 2);
        link_words(link, fields + done, some);
        writer->rows += some;
        if (!writer_commit_if_huge(writer, error))
            return false;
    }
    return true;
}

bool hourly_expire(const HourlyHash *hash, RedisWriter *writer, const int64_t *times, size_t count,
                   GError **error)
{
    g_autofree char *hours = g_malloc_n(count, CALENDAR_TEXT_SIZE);
    g_autofree const char **fields = g_new(const char *, count);
    for (size_t i = 0; i < count; i++) {
        char *hour = hours + i * CALENDAR_TEXT_SIZE;
        calendar_format(times[i], NULL, hour);
        fields[i] = hour;
    }
    return delete_fields(hash, writer, fields, count, error);
}

void hourly_queue_read(const HourlyHash *hash, RedisWriter *writer)
{
    LINK_QUEUE(writer->link, "HGETALL", hash->key);
}

/* Appends to `differing` the rows that `held` lacks or has wrong. The hours of `rows` are removed
 * from `held`, which is left with the fields that should not be in Redis. */
static void find_differences(GHashTable *held, const Buffer *rows, Buffer *differing)
{
    for (size_t i = 0; i < BUFFER_COUNT(rows, WatchRow); i++) {
        const WatchRow *row = &BUFFER_ITEMS(rows, WatchRow)[i];
        if (g_hash_table_size(held)) {
            RowText text;
            char json[ROW_JSON_SIZE];
            void *value = NULL;
            row_text_init(&text, row);
            if (g_hash_table_steal_extended(held, text.hour, NULL, &value) &&
                g_str_equal(value, row_text_json(&text, json).data))
                continue;
        }
        BUFFER_PUSH(differing, WatchRow, *row);
    }
}

bool hourly_parse_field(const char *field, int64_t *time)
{
    char hour[CALENDAR_TEXT_SIZE];
    if (time_parse(slice_of(field), &(TimeRules){0}, time) != TIME_PARSED)
        return false;
    calendar_format(calendar_floor(*time, HOUR_MS), NULL, hour);
    return g_str_equal(field, hour);
}

bool hourly_reconcile(const HourlyHash *hash, RedisWriter *writer, const redisReply *held,
                      const Buffer *rows, int64_t from, GError **error)
{
    if (held->type != REDIS_REPLY_ARRAY)
        LINK_QUEUE(writer_transaction(writer), "DEL", hash->key);
    g_autoptr(GHashTable) fields = reply_to_table(held);
    g_auto(Buffer) differing = {0};
    find_differences(fields, rows, &differing);

    g_autoptr(GPtrArray) unwanted = g_ptr_array_new();
    GHashTableIter surplus;
    g_hash_table_iter_init(&surplus, fields);
    for (void *field = NULL; g_hash_table_iter_next(&surplus, &field, NULL);) {
        WatchRow emptied = {0};
        if (hourly_parse_field(field, &emptied.time) && emptied.time >= from)
            BUFFER_PUSH(&differing, WatchRow, emptied);
        else
            g_ptr_array_add(unwanted, field);
    }
    return delete_fields(hash, writer, (const char *const *)unwanted->pdata, unwanted->len,
                         error) &&
           hourly_write(hash, writer, BUFFER_ITEMS(&differing, WatchRow),
                        BUFFER_COUNT(&differing, WatchRow), error);
}
