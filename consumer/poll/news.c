#include "consumer/poll/news.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/url.h"
#include "consumer/archive/reader.h"
#include "consumer/archive/unpack.h"
#include "consumer/feed/xml_scan.h"
#include "consumer/limits.h"
#include "consumer/poll/limits.h"
#include "consumer/record/frame.h"

#include <xxhash.h>

/* One record of the reply. */
typedef struct {
    PolledRecord record;
    SeenItem seen;
    uint64_t identity; /* tells apart the records of a reply that share a key */
    bool lacks_time;   /* it was rejected for its time, which FIELD_FIRST_POLLED may mend */
} Item;

typedef struct {
    const FeedReply *reply;
    Decoder *decoder;
    int64_t now;
    GArray *items;
    size_t decoded_bytes;
} ReplyReader;

static Slice body_of(const ReplyReader *reader)
{
    return (Slice){reader->reply->body.data ?: "", reader->reply->body.length};
}

static uint64_t add_to_hash(uint64_t hash, Slice text)
{
    return XXH3_64bits_withSeed(text.data, text.length, hash);
}

/* JSON has line ends only between its values. */
static PolledRecord copy_record(Slice raw)
{
    char *json = memcpy(g_malloc0(raw.length + 1), raw.data, raw.length);
    for (size_t i = 0; i < raw.length; i++)
        json[i] = json[i] == '\n' || json[i] == '\r' ? ' ' : json[i];
    return (PolledRecord){.json = json, .length = raw.length};
}

static void clear_record(void *data)
{
    PolledRecord *record = data;
    g_free(record->json);
    g_free(record->reject);
}

static void free_record(void *data)
{
    clear_record(data);
    g_free(data);
}

void polled_records_write(const GPtrArray *records, bool with_rejects, Buffer *lines)
{
    for (guint i = 0; i < records->len; i++) {
        const PolledRecord *record = records->pdata[i];
        if (record->reject && !with_rejects)
            continue;
        buffer_append(lines, record->json, record->length);
        BUFFER_PUSH(lines, char, '\n');
    }
}

/* Neither hash has the source or the guid of an item with a link, because some feeds change their
 * title, or make new guids, on every request. */
static void accept_item(void *context, const Record *record, Slice raw)
{
    ReplyReader *reader = context;
    Decoder *decoder = reader->decoder;
    bool is_dated = field_text(decoder->object, FIELD_FIRST_POLLED).length == 0;
    uint64_t text = add_to_hash(add_to_hash(0, record->title), record->body);
    uint64_t content = frame_mix(decoder->rules->fingerprint, text);
    content = frame_mix(content, is_dated ? (uint64_t)record->time : 0);
    content = frame_mix(content, (uint64_t)record->version.updated);
    Slice name = record->url.length ? url_page(record->url, &decoder->page)
                                    : decoder_role_text(decoder, ROLE_ID);
    Item item = {
        .record = copy_record(raw),
        .seen = {.key = name.length ? add_to_hash(0, name) : text,
                 .content = frame_mix(content, record->version.flags & RECORD_WITHDRAWN),
                 .first_polled = is_dated ? 0 : record->time},
        .identity = frame_mix(record->version.identity.low ^ record->version.alias, text),
    };
    item.record.key = message_key_of(record);
    g_array_append_val(reader->items, item);
}

/* An undated object that is the whole reply is given no time, since it may well be an error's
 * message. */
static void reject_item(void *context, Slice raw, const char *kind, const char *reason)
{
    ReplyReader *reader = context;
    bool is_whole_reply = slice_equal(raw, slice_trim(scan_past_mark(body_of(reader))));
    Item item = {
        .record = copy_record(raw),
        .seen = {.key = add_to_hash(0, raw), .content = reader->decoder->rules->fingerprint},
        .lacks_time = !is_whole_reply &&
                      (g_str_equal(kind, REJECT_TIME) || g_str_equal(kind, REJECT_DATE_ORDER)),
    };
    item.record.reject = g_strdup(reason);
    g_array_append_val(reader->items, item);
}

/* Returns a copy of a JSON object, with FIELD_FIRST_POLLED as its last member. */
static PolledRecord with_first_polled(const PolledRecord *record, int64_t time)
{
    char text[CALENDAR_TEXT_SIZE];
    calendar_format(time, NULL, text);
    Slice open = slice_trim((Slice){record->json, record->length});
    char *json = g_strdup_printf("%.*s,\"" FIELD_FIRST_POLLED "\":\"%s\"}", (int)open.length - 1,
                                 open.data, text);
    return (PolledRecord){.json = json, .length = strlen(json)};
}

/* Decodes a rejected item again with a time, and replaces it if that helps. Its `json` stays as it
 * came, since an earlier poll may have given it another time. */
static void retry_with_time(ReplyReader *reader, guint index)
{
    guint count = reader->items->len;
    PolledRecord timed =
        with_first_polled(&g_array_index(reader->items, Item, index).record, reader->now);
    ingest_unpadded(reader->decoder, (Slice){timed.json, timed.length});
    clear_record(&timed);
    Item *items = (Item *)reader->items->data;
    if (reader->items->len == count + 1 && !items[count].record.reject) {
        Item rejected = items[index];
        items[index] = items[count];
        items[index].lacks_time = true;
        items[index].record.json = rejected.record.json;
        items[index].record.length = rejected.record.length;
        items[count].record.reject = rejected.record.reject;
    } else {
        items[index].lacks_time = false;
    }
    g_array_set_size(reader->items, count);
}

static bool take_chunk(void *context, Chunk *chunk, GError **error)
{
    ReplyReader *reader = context;
    g_autoptr(Chunk) owned = chunk;
    reader->decoded_bytes += owned->text.length;
    if (reader->decoded_bytes > LIMIT_FEED_BYTES || reader->items->len > LIMIT_REPLY_RECORDS)
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the reply holds more than %d records or %d MiB; the rest is not read",
                    LIMIT_REPLY_RECORDS, LIMIT_FEED_BYTES >> 20);
    guint first = reader->items->len;
    uint64_t line = 0;
    RecordSink sink = {accept_item, reject_item, reader};
    chunk_decode(owned, reader->decoder, &sink, &line);
    for (guint i = first; i < reader->items->len; i++)
        if (g_array_index(reader->items, Item, i).lacks_time)
            retry_with_time(reader, i);
    return true;
}

static bool read_file(void *context, Stream *stream, const char *name, GError **error)
{
    ReplyReader *reader = context;
    ReaderConfig config = {
        .rules = reader->decoder->rules,
        .origin = {.url = reader->reply->base, .charset = reader->reply->charset},
        .take = take_chunk,
        .context = reader,
    };
    return reader_read(&config, stream, name, error);
}

/* The errors of other formats quote the text, in which a server may repeat the key that it was
 * sent. */
static char *explain_unreadable(Slice body, const GError *error)
{
    if (slice_trim(body).length == 0)
        return g_strdup("the reply is empty");
    if (error && (feed_detect(body) || error->code == ERROR_UNAVAILABLE))
        return g_strdup(error->message);
    Slice root = xml_scan_root(body);
    if (root.length &&
        scan_is_any_of(xml_scan_name(slice_after(root, 1)), (const char *const[]){"html", NULL}))
        return g_strdup("the reply is a web page, not a feed");
    return g_strdup("the reply is neither a feed nor stories that can be read; save it, and "
                    "'tidings replay --dry-run' will say why");
}

/* Returns a new sentence if the reply could not be read to its end, and otherwise NULL. */
static char *read_reply(ReplyReader *reader)
{
    Slice body = body_of(reader);
    MemoryStream memory;
    memory_stream_init(&memory, body);
    g_autoptr(GError) error = NULL;
    unpack(&memory.stream, "the reply", read_file, reader, &error);
    stream_clear(&memory.stream);
    bool has_story = reader->items->len == 0;
    for (guint i = 0; i < reader->items->len; i++)
        has_story |= !g_array_index(reader->items, Item, i).record.reject;
    if (!error && has_story && slice_trim(body).length)
        return NULL;
    /* It is likely to be a server's report of an error, which must not be kept as a reject. */
    if (!has_story)
        g_array_set_size(reader->items, 0);
    return explain_unreadable(body, error);
}

/* The entries of a live page, and the items of a careless feed, share one link or guid. */
static void separate_shared_keys(GArray *items)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree uint64_t *keys = g_new(uint64_t, items->len);
    for (guint i = 0; i < items->len; i++) {
        keys[i] = g_array_index(items, Item, i).seen.key;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &keys[i]));
        g_hash_table_insert(counts, &keys[i], GUINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < items->len; i++) {
        Item *item = &g_array_index(items, Item, i);
        if (GPOINTER_TO_UINT(g_hash_table_lookup(counts, &keys[i])) > 1)
            item->seen.key = frame_mix(frame_mix(keys[i], item->identity), item->seen.content);
    }
}

static void add_item(News *news, Item *item, const GArray *seen)
{
    const SeenItem *known = seen_find(seen, item->seen.key);
    if (item->lacks_time && known && known->first_polled)
        item->seen.first_polled = known->first_polled;
    else
        news->has_undated |= item->lacks_time;
    g_array_append_val(news->seen, item->seen);
    if (known && known->content == item->seen.content)
        return;
    PolledRecord *record = g_memdup2(&item->record, sizeof *record);
    if (item->lacks_time) {
        *record = with_first_polled(&item->record, item->seen.first_polled);
        record->key = item->record.key;
    } else {
        item->record = (PolledRecord){0};
    }
    g_ptr_array_add(news->records, record);
}

void news_find(News *news, const FeedReply *reply, const GArray *seen, InputFormat *input_format,
               int64_t now)
{
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    /* An Item starts with its record. */
    g_array_set_clear_func(items, clear_record);
    *news = (News){.records = g_ptr_array_new_with_free_func(free_record), .seen = seen_new()};
    news->error =
        read_reply(&(ReplyReader){.reply = reply, .decoder = decoder, .now = now, .items = items});
    separate_shared_keys(items);
    for (guint i = 0; i < items->len; i++)
        add_item(news, &g_array_index(items, Item, i), seen);
    seen_carry_over(news->seen, seen, now);
}

void news_clear(News *news)
{
    g_clear_pointer(&news->records, g_ptr_array_unref);
    g_clear_pointer(&news->seen, g_array_unref);
    g_free(news->error);
}
