#include "sink/redis/stream.h"

#include "sink/redis/row_text.h"

enum {
    /* A tail is rewritten in place only up to this length, because it must be done in one
     * transaction. */
    REWIND_ENTRIES_MAX = 2000,
    /* Redis stores a stream in nodes of this many entries, and frees a node only when all of them
     * are deleted. Each live hour can therefore pin a node full of its old revisions, until the
     * stream is rebuilt. */
    NODE_ENTRIES = 100,
    DEAD_ENTRIES_ALLOWED = 2 * NODE_ENTRIES,
    ID_SIZE = 2 * ROW_NUMBER_SIZE,
    DECIMAL = 10,
};

#define GREATEST_ID "18446744073709551615-18446744073709551615"

typedef struct {
    int64_t time;
    int64_t revision;
} EntryId;

/* The rows that a stream can hold. Ids cannot be negative, so hours before 1970 are left out. */
typedef struct {
    const WatchRow *rows;
    size_t count;
} RowSpan;

static RowSpan rows_of(const Buffer *buffer)
{
    RowSpan rows = {BUFFER_ITEMS(buffer, WatchRow), BUFFER_COUNT(buffer, WatchRow)};
    while (rows.count && rows.rows->time < 0)
        rows = (RowSpan){rows.rows + 1, rows.count - 1};
    return rows;
}

void hour_stream_init(HourStream *stream, const RedisWriter *writer, const char *name)
{
    *stream = (HourStream){.key = writer_key(writer, "stream", name), .stale_from = TIME_NO_START};
}

void hour_stream_clear(HourStream *stream)
{
    g_free(stream->key);
}

static const char *write_id(char text[ID_SIZE], EntryId id)
{
    row_write_integer(stpcpy(row_write_integer(text, id.time), "-"), id.revision);
    return text;
}

static EntryId id_of(const redisReply *entry)
{
    char *end = NULL;
    int64_t time = g_ascii_strtoll(reply_text(reply_element(entry, 0)), &end, DECIMAL);
    return (EntryId){time, *end ? g_ascii_strtoll(end + 1, NULL, DECIMAL) : 0};
}

static void set_last(HourStream *stream, EntryId id)
{
    stream->last_time = id.time;
    stream->last_revision = id.revision;
}

static void add_entry(HourStream *stream, Link *link, const char *key, const WatchRow *row)
{
    const EntryId last = {stream->last_time, stream->last_revision};
    bool revises = row->time == last.time;
    /* Redis forbids the id 0-0, so the first hour of 1970 starts at revision 1. */
    const EntryId id = {row->time, revises ? last.revision + 1 : row->time == 0};
    RowText text;
    char id_text[ID_SIZE];
    row_text_init(&text, row);
    const char *const start[] = {"XADD", key, write_id(id_text, id)};
    link_begin(link, G_N_ELEMENTS(start) + 2 * text.count);
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        link_word(link, slice_of(start[i]));
    for (size_t i = 0; i < text.count; i++) {
        link_word(link, slice_of(ROW_FIELDS[i]));
        link_word(link, slice_of(text.values[i]));
    }
    if (revises)
        LINK_QUEUE(link, "XDEL", key, write_id(id_text, last));
    stream->dead += revises && last.revision < NODE_ENTRIES;
    set_last(stream, id);
}

static bool add_entries(HourStream *stream, RedisWriter *writer, const char *key, RowSpan rows,
                        GError **error)
{
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.rows[i].total)
            add_entry(stream, writer_transaction(writer), key, &rows.rows[i]);
        if (!writer_commit_if_huge(writer, error))
            return false;
    }
    return true;
}

static bool is_bloated(const HourStream *stream)
{
    return stream->dead > MAX(DEAD_ENTRIES_ALLOWED, stream->length);
}

bool hour_stream_update(HourStream *stream, RedisWriter *writer, const RowChanges *changes,
                        int64_t from, GError **error)
{
    RowSpan rows = rows_of(&changes->rows);
    if (rows.count) {
        const WatchRow *first = rows.rows;
        bool at_end =
            first->time > stream->last_time || (first->time == stream->last_time && first->total);
        if (!at_end || stream->stale_from != TIME_NO_END)
            stream->stale_from = MIN(stream->stale_from, first->time);
    }
    bool trims = changes->expired.length && from > 0;
    if (is_bloated(stream) || (trims && (stream->stale_from != TIME_NO_END || !changes->retained)))
        stream->stale_from = TIME_NO_START;
    if (stream->stale_from != TIME_NO_END)
        return true;
    if (!add_entries(stream, writer, stream->key, rows, error))
        return false;
    if (trims) {
        char length[ROW_NUMBER_SIZE];
        row_write_integer(length, (int64_t)changes->retained);
        LINK_QUEUE(writer_transaction(writer), "XTRIM", stream->key, "MAXLEN", length);
    }
    return true;
}

void hour_stream_queue_reads(const HourStream *stream, RedisWriter *writer)
{
    char before[ROW_NUMBER_SIZE] = "0-0";
    char from[ROW_NUMBER_SIZE] = "-";
    if (stream->stale_from > 0) {
        row_write_integer(before, stream->stale_from - 1);
        row_write_integer(from, stream->stale_from);
    }
    LINK_QUEUE(writer->link, "XREVRANGE", stream->key, before, "-", "COUNT", "1");
    LINK_QUEUE(writer->link, "XRANGE", stream->key, from, "+");
}

static bool entry_holds(const redisReply *entry, const WatchRow *row)
{
    const redisReply *fields = reply_element(entry, 1);
    RowText text;
    row_text_init(&text, row);
    if (id_of(entry).time != row->time || reply_count(fields) != 2 * text.count)
        return false;
    for (size_t i = 0; i < text.count; i++)
        if (!g_str_equal(reply_text(fields->element[2 * i]), ROW_FIELDS[i]) ||
            !g_str_equal(reply_text(fields->element[2 * i + 1]), text.values[i]))
            return false;
    return true;
}

/* Deletes the entries of `held` from index `first` on, and lowers the stream's last id in Redis to
 * last_time and last_revision. */
static void rewind_stream(HourStream *stream, RedisWriter *writer, const redisReply *held,
                          size_t first)
{
    Link *link = writer_transaction(writer);
    link_begin(link, 2 + held->elements - first);
    link_word(link, slice_of("XDEL"));
    link_word(link, slice_of(stream->key));
    for (size_t i = first; i < held->elements; i++)
        link_word(link, slice_of(reply_text(reply_element(held->element[i], 0))));
    /* Redis refuses a last id below the greatest deleted id, so the greatest deleted id is reset
     * first. */
    char last[ID_SIZE];
    write_id(last, (EntryId){stream->last_time, stream->last_revision});
    LINK_QUEUE(link, "XSETID", stream->key, GREATEST_ID, "MAXDELETEDID", "0-1");
    LINK_QUEUE(link, "XSETID", stream->key, last);
    stream->dead += MIN(held->elements - first, NODE_ENTRIES);
}

static bool rebuild(HourStream *stream, RedisWriter *writer, RowSpan rows, GError **error)
{
    g_autofree char *scratch = writer_key(writer, "rebuild", NULL);
    LINK_QUEUE(writer_transaction(writer), "DEL", rows.count ? scratch : stream->key);
    set_last(stream, (EntryId){.time = -1});
    stream->dead = 0;
    if (!add_entries(stream, writer, scratch, rows, error))
        return false;
    if (rows.count)
        LINK_QUEUE(writer_transaction(writer), "RENAME", scratch, stream->key);
    return true;
}

static size_t count_dead(const redisReply *held)
{
    size_t dead = 0;
    for (size_t i = 0; i < reply_count(held); i++)
        dead += (size_t)CLAMP(id_of(held->element[i]).revision, 0, NODE_ENTRIES);
    return dead;
}

bool hour_stream_repair(HourStream *stream, RedisWriter *writer, redisReply *const *replies,
                        const Buffer *wanted, GError **error)
{
    const redisReply *held = replies[1];
    RowSpan rows = rows_of(wanted);
    bool entirely_stale = stream->stale_from <= 0;
    if (entirely_stale) {
        stream->length = rows.count;
        stream->dead = MAX(stream->dead, count_dead(held));
    }
    size_t same = 0;
    while (same < MIN(rows.count, reply_count(held)) &&
           entry_holds(held->element[same], &rows.rows[same]))
        same++;
    const redisReply *last_matching = same ? held->element[same - 1] : reply_element(replies[0], 0);
    size_t wrong = reply_count(held) - same;
    bool rewinds = writer->can_rewind && MAX(wrong, rows.count - same) <= REWIND_ENTRIES_MAX;
    stream->stale_from = TIME_NO_END;
    if (last_matching && (wrong == 0 || rewinds) && !is_bloated(stream) &&
        !writer->must_rebuild_streams) {
        set_last(stream, id_of(last_matching));
        if (wrong)
            rewind_stream(stream, writer, held, same);
        return same == rows.count ||
               add_entries(stream, writer, stream->key,
                           (RowSpan){rows.rows + same, rows.count - same}, error);
    }
    if (!entirely_stale)
        stream->stale_from = TIME_NO_START;
    return !entirely_stale || rebuild(stream, writer, rows, error);
}
