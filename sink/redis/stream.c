#include "sink/redis/stream.h"

#include "sink/redis/row_text.h"

enum {
    /* Redis stores a stream in nodes of this many entries, and frees a node only when all of them
     * are deleted. Each live hour can therefore pin a node full of its old revisions, until the
     * stream is rebuilt. */
    NODE_ENTRIES = 100,
    DEAD_ENTRIES_ALLOWED = 2 * NODE_ENTRIES,
    ID_SIZE = 2 * ROW_NUMBER_SIZE,
    DECIMAL = 10,
};

#define GREATEST_ID "18446744073709551615-18446744073709551615"

/* An hour counts as recent for this long before the present, or before the stream's last hour if
 * that is earlier. */
#define RECENT DAY_MS

/* The rows that a stream can hold. Ids cannot be negative, so hours before 1970 are left out. */
typedef struct {
    const WatchRow *rows;
    size_t count;
} RowSpan;

static RowSpan rows_of(const WatchRow *first, size_t count)
{
    RowSpan rows = {first, count};
    while (rows.count && rows.rows->time < 0)
        rows = (RowSpan){rows.rows + 1, rows.count - 1};
    return rows;
}

size_t stream_count_entries(const WatchRow *rows, size_t count)
{
    return rows_of(rows, count).count;
}

void hour_stream_init(HourStream *stream, const RedisWriter *writer, const char *name)
{
    *stream = (HourStream){.end = {.key = writer_key(writer, "stream", name), .last = {.time = -1}},
                           .recent_stale_from = TIME_NO_END,
                           .old_stale_from = TIME_NO_END,
                           .copied_until = TIME_NO_START};
}

void hour_stream_clear(HourStream *stream)
{
    g_free(stream->end.key);
}

static const char *write_id(char text[ID_SIZE], EntryId id)
{
    row_write_integer(stpcpy(row_write_integer(text, id.time), "-"), id.revision);
    return text;
}

EntryId stream_entry_id(const redisReply *entry)
{
    char *end = NULL;
    int64_t time = g_ascii_strtoll(reply_text(reply_element(entry, 0)), &end, DECIMAL);
    return (EntryId){time, *end ? g_ascii_strtoll(end + 1, NULL, DECIMAL) : 0};
}

int64_t stream_entry_number(const redisReply *entry, const char *field)
{
    return g_ascii_strtoll(reply_field(reply_element(entry, 1), field), NULL, DECIMAL);
}

static void add_entry(StreamEnd *end, Link *link, const WatchRow *row, EntryId seen)
{
    /* Redis forbids the id 0-0, so the first hour of 1970 starts at revision 1. */
    const EntryId id = {row->time, row->time == seen.time ? seen.revision + 1 : row->time == 0};
    RowText text;
    char id_text[ID_SIZE];
    row_text_init(&text, row);
    const char *const start[] = {"XADD", end->key, write_id(id_text, id)};
    link_begin(link, G_N_ELEMENTS(start) + 2 * text.count);
    link_words(link, start, G_N_ELEMENTS(start));
    for (size_t i = 0; i < text.count; i++)
        link_words(link, (const char *const[]){ROW_FIELDS[i], text.values[i]}, 2);
    if (row->time == end->last.time) {
        LINK_QUEUE(link, "XDEL", end->key, write_id(id_text, end->last));
        end->dead += end->last.revision < NODE_ENTRIES;
    }
    end->last = id;
}

bool stream_append(StreamEnd *end, RedisWriter *writer, const WatchRow *rows, size_t count,
                   EntryId seen, GError **error)
{
    RowSpan span = rows_of(rows, count);
    for (size_t i = 0; i < span.count; i++) {
        if (span.rows[i].total)
            add_entry(end, writer_transaction(writer), &span.rows[i], seen);
        if (!writer_commit_if_huge(writer, error))
            return false;
    }
    return true;
}

bool hour_stream_is_bloated(const HourStream *stream)
{
    return stream->end.dead > MAX(DEAD_ENTRIES_ALLOWED, stream->length);
}

void hour_stream_mark_stale(HourStream *stream, int64_t time)
{
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    bool is_recent = time >= MIN(stream->end.last.time, now) - RECENT;
    int64_t *from = is_recent ? &stream->recent_stale_from : &stream->old_stale_from;
    *from = MIN(*from, time);
}

void stream_queue_trim(const StreamEnd *end, RedisWriter *writer, int64_t from)
{
    char first[ROW_NUMBER_SIZE];
    row_write_integer(first, from);
    LINK_QUEUE(writer_transaction(writer), "XTRIM", end->key, "MINID", first);
}

static bool fits_at_end(const StreamEnd *end, const WatchRow *row)
{
    return row->time > end->last.time || (row->time == end->last.time && row->total);
}

/* A backfill changes the last hours of a stream, and adds days after them. Those would be appended
 * only to be deleted by the rewind, so they are left to it. Returns whether it did that. */
static bool leave_to_rewind(HourStream *stream, RowSpan rows)
{
    if (rows.count == 0)
        return false;
    int64_t last = stream->end.last.time;
    int64_t first = MIN(rows.rows->time, stream->recent_stale_from);
    int64_t added = rows.rows[rows.count - 1].time - last;
    if (first >= last || added <= RECENT || first < last - added)
        return false;
    stream->recent_stale_from = first;
    return true;
}

bool hour_stream_update(HourStream *stream, RedisWriter *writer, const RowChanges *changes,
                        int64_t from, GError **error)
{
    StreamEnd *end = &stream->end;
    RowSpan rows =
        rows_of(BUFFER_ITEMS(&changes->rows, WatchRow), BUFFER_COUNT(&changes->rows, WatchRow));
    if (rows.count && rows.rows->time < stream->copied_until)
        stream->copy_stale_from = MIN(stream->copy_stale_from, rows.rows->time);
    if (leave_to_rewind(stream, rows))
        rows.count = 0;
    for (; rows.count && !fits_at_end(end, rows.rows); rows.rows++, rows.count--)
        hour_stream_mark_stale(stream, rows.rows->time);
    if (changes->expired.length && from > 0) {
        if (writer->can_rewind)
            stream_queue_trim(end, writer, from);
        else
            stream->old_stale_from = stream->copy_stale_from = TIME_NO_START;
    }
    return stream_append(end, writer, rows.rows, rows.count, end->last, error);
}

void hour_stream_queue_reads(const HourStream *stream, RedisWriter *writer)
{
    char before[ROW_NUMBER_SIZE] = "0-0";
    char from[ROW_NUMBER_SIZE] = "-";
    if (stream->recent_stale_from > 0) {
        row_write_integer(before, stream->recent_stale_from - 1);
        row_write_integer(from, stream->recent_stale_from);
    }
    LINK_QUEUE(writer->link, "XREVRANGE", stream->end.key, before, "-", "COUNT", "1");
    LINK_QUEUE(writer->link, "XRANGE", stream->end.key, from, "+");
}

static bool entry_holds(const redisReply *entry, const WatchRow *row)
{
    const redisReply *fields = reply_element(entry, 1);
    RowText text;
    row_text_init(&text, row);
    if (stream_entry_id(entry).time != row->time || reply_count(fields) != 2 * text.count)
        return false;
    for (size_t i = 0; i < text.count; i++)
        if (!g_str_equal(reply_text(fields->element[2 * i]), ROW_FIELDS[i]) ||
            !g_str_equal(reply_text(fields->element[2 * i + 1]), text.values[i]))
            return false;
    return true;
}

/* Deletes the entries of `held` from index `first` on, and lowers the stream's last id in Redis to
 * end->last. */
static void rewind_stream(StreamEnd *end, RedisWriter *writer, const redisReply *held, size_t first)
{
    Link *link = writer_transaction(writer);
    link_begin(link, 2 + held->elements - first);
    link_words(link, (const char *const[]){"XDEL", end->key}, 2);
    for (size_t i = first; i < held->elements; i++)
        link_words(link, (const char *const[]){reply_text(reply_element(held->element[i], 0))}, 1);
    /* Redis refuses a last id below the greatest deleted id, so the greatest deleted id is reset
     * first. */
    char last[ID_SIZE];
    write_id(last, end->last);
    LINK_QUEUE(link, "XSETID", end->key, GREATEST_ID, "MAXDELETEDID", "0-1");
    LINK_QUEUE(link, "XSETID", end->key, last);
    end->dead += MIN(held->elements - first, NODE_ENTRIES);
}

static size_t count_dead(const redisReply *held)
{
    size_t dead = 0;
    for (size_t i = 0; i < reply_count(held); i++)
        dead += (size_t)CLAMP(stream_entry_id(held->element[i]).revision, 0, NODE_ENTRIES);
    return dead;
}

/* Appends the rows that lie after the stream's last entry. */
static bool append_newer(StreamEnd *end, RedisWriter *writer, RowSpan rows, GError **error)
{
    while (rows.count && rows.rows->time <= end->last.time)
        rows = (RowSpan){rows.rows + 1, rows.count - 1};
    return stream_append(end, writer, rows.rows, rows.count, end->last, error);
}

bool hour_stream_reconcile(HourStream *stream, RedisWriter *writer, redisReply *const *replies,
                           const Buffer *wanted, GError **error)
{
    StreamEnd *end = &stream->end;
    const redisReply *held = replies[1];
    size_t count = reply_count(held);
    RowSpan rows = rows_of(BUFFER_ITEMS(wanted, WatchRow), BUFFER_COUNT(wanted, WatchRow));
    bool is_whole = stream->recent_stale_from == TIME_NO_START;
    stream->recent_stale_from = TIME_NO_END;
    if (is_whole) {
        stream->old_stale_from = TIME_NO_END;
        stream->length = rows.count;
        end->dead = MAX(end->dead, count_dead(held));
        end->last = count ? stream_entry_id(held->element[count - 1]) : (EntryId){.time = -1};
    }
    size_t same = 0;
    while (same < MIN(rows.count, count) && entry_holds(held->element[same], &rows.rows[same]))
        same++;
    const redisReply *last_matching = same ? held->element[same - 1] : reply_element(replies[0], 0);
    bool rewinds =
        writer->can_rewind && last_matching && MAX(count, rows.count) - same <= REWIND_ENTRIES_MAX;
    bool appends = same == count && held->type == REDIS_REPLY_ARRAY &&
                   (same == rows.count || rows.rows[same].time > end->last.time);
    if ((!appends && !(rewinds && same < count)) || writer->must_rebuild_streams) {
        stream->old_stale_from = TIME_NO_START;
        /* The rebuild may be a while, and the newest hours should not wait for it. */
        bool may_append =
            !is_whole && !writer->must_rebuild_streams && held->type == REDIS_REPLY_ARRAY;
        return !may_append || append_newer(end, writer, rows, error);
    }
    const EntryId seen = end->last;
    if (!appends) {
        end->last = stream_entry_id(last_matching);
        rewind_stream(end, writer, held, same);
    }
    return same == rows.count ||
           stream_append(end, writer, rows.rows + same, rows.count - same, seen, error);
}
