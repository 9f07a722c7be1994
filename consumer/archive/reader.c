#include "consumer/archive/reader.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/archive/layout.h"
#include "consumer/limits.h"
#include "consumer/record/split.h"
#include "index/store/rejected.h"

enum {
    CHUNK_BYTES = 512 << 10,
    PIPE_DELAY_MS = 100, /* the longest that a record waits for its chunk to fill */
};

/* A quoted cell must be awaited for as long as its row could still be a record. */
G_STATIC_ASSERT(LIMIT_OPEN_QUOTE_BYTES >= LIMIT_RECORD_BYTES);

typedef struct {
    const ReaderConfig *config;
    Stream *stream;
    const char *name;
    ChunkKind kind;
    Buffer header;
    char separator;
    Splitter splitter;
    bool last_was_complete; /* the last value found had all its brackets */

    Buffer pending; /* read, and not yet in a chunk */
    Buffer spans;
    uint64_t line; /* the line number of the first pending byte */
    bool skipping_line;
    bool ended;
    bool slow;
} Reader;

static Slice pending_text(const Reader *reader)
{
    return (Slice){reader->pending.data, reader->pending.length};
}

/* Reads until a chunk's worth is pending. If half of that is pending already, it doubles the amount
 * instead, so that a long record is scanned only a few times. */
static bool fill(Reader *reader, GError **error)
{
    Buffer *pending = &reader->pending;
    size_t before = pending->length;
    size_t wanted = before < CHUNK_BYTES / 2 ? CHUNK_BYTES : 2 * before;
    wanted = MIN(wanted, MAX(LIMIT_KEPT_BYTES, before + CHUNK_BYTES));
    int64_t deadline = g_get_monotonic_time() + PIPE_DELAY_MS * G_TIME_SPAN_MILLISECOND;
    buffer_reserve(pending, wanted - before);
    reader->slow = false;
    while (pending->length < wanted && !reader->ended && !reader->slow) {
        StreamStatus status = stream_read(reader->stream, pending, wanted - pending->length, error);
        if (status == STREAM_FAILED)
            return false;
        reader->ended = status == STREAM_END;
        reader->slow = reader->config->from_pipe && pending->length > before &&
                       (status == STREAM_IDLE || g_get_monotonic_time() > deadline);
    }
    return true;
}

static void discard(Reader *reader, size_t count)
{
    reader->line += scan_count_lines((Slice){reader->pending.data, count});
    reader->pending.length -= count;
    memmove(reader->pending.data, reader->pending.data + count, reader->pending.length);
}

/* Passes on the first `count` pending bytes as a chunk. A large chunk takes over the pending
 * buffer, which saves copying it. */
static bool emit_chunk(Reader *reader, ChunkKind kind, size_t count, GError **error)
{
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){
        .kind = kind,
        .name = g_strdup(reader->name),
        .first_line = reader->line,
        .live = reader->slow,
        .spans = reader->spans,
        .separator = reader->separator,
    };
    buffer_append(&chunk->header, reader->header.data, reader->header.length);
    reader->spans = (Buffer){0};
    if (count < CHUNK_BYTES / 2) {
        buffer_append(&chunk->text, reader->pending.data, count);
        discard(reader, count);
    } else {
        chunk->text = reader->pending;
        reader->pending = (Buffer){0};
        buffer_reserve(&reader->pending, CHUNK_BYTES);
        buffer_append(&reader->pending, chunk->text.data + count, chunk->text.length - count);
        chunk->text.length = count;
        reader->line += scan_count_lines((Slice){chunk->text.data, count});
    }
    return reader->config->take(reader->config->context, chunk, error);
}

/* Passes on `count` bytes of complete lines or rows. If there are none and the pending line has
 * grown too long, passes on its start as a CHUNK_CUT. */
static bool emit_lines(Reader *reader, size_t count, GError **error)
{
    if (count > 0)
        return emit_chunk(reader, reader->kind, count, error);
    if (reader->pending.length < LIMIT_KEPT_BYTES)
        return true;
    reader->skipping_line = true;
    return emit_chunk(reader, CHUNK_CUT, reader->pending.length, error);
}

static void skip_rest_of_line(Reader *reader)
{
    Slice text = pending_text(reader);
    const char *end = scan_for(text.data, slice_end(text), '\n', '\r', '\r');
    reader->skipping_line = end == slice_end(text);
    discard(reader, (size_t)(end - text.data));
}

static bool cut_lines(Reader *reader, GError **error)
{
    Slice text = pending_text(reader);
    const char *end = memrchr(text.data, '\n', text.length);
    size_t complete = end ? (size_t)(end + 1 - text.data) : 0;
    return emit_lines(reader, reader->ended ? text.length : complete, error);
}

static bool cut_rows(Reader *reader, GError **error)
{
    Slice rest = pending_text(reader);
    Row row;
    while (!reader->ended && row_next(&rest, reader->separator, false, &row, NULL))
        continue;
    size_t complete = reader->pending.length - rest.length;
    return emit_lines(reader, reader->ended ? reader->pending.length : complete, error);
}

static bool cut_values(Reader *reader, GError **error)
{
    Slice rest = pending_text(reader);
    SplitItem item = {0};
    while (splitter_next(&reader->splitter, &rest, reader->ended, &item) && !item.cut) {
        reader->last_was_complete = item.complete;
        BUFFER_PUSH(&reader->spans, ChunkSpan,
                    (ChunkSpan){(size_t)(item.text.data - reader->pending.data), item.text.length});
    }
    size_t count = (size_t)((item.cut ? item.text.data : rest.data) - reader->pending.data);
    if (reader->spans.length == 0)
        discard(reader, count);
    else if (!emit_chunk(reader, CHUNK_VALUES, count, error))
        return false;
    return !item.cut || emit_chunk(reader, CHUNK_CUT, item.text.length, error);
}

static bool cut(Reader *reader, GError **error)
{
    if (reader->skipping_line)
        skip_rest_of_line(reader);
    if (reader->kind == CHUNK_VALUES)
        return cut_values(reader, error);
    return reader->kind == CHUNK_ROWS ? cut_rows(reader, error) : cut_lines(reader, error);
}

static bool is_feed(const Reader *reader)
{
    return reader->config->rules->corpus != CORPUS_NGRAMS && feed_detect(pending_text(reader));
}

/* Reads until it is plain what kind of file this is. A JSON Feed is read as a feed only if it is
 * too large for a record, so its size must be known. */
static bool read_head(Reader *reader, GError **error)
{
    Slice head;
    do {
        if (!fill(reader, error))
            return false;
        head = scan_past_mark(pending_text(reader));
    } while (!reader->ended && head.length <= LIMIT_RECORD_BYTES &&
             (json_feed_may_start(head) || !layout_can_detect(head, reader->config->rules)));
    return true;
}

static bool begin(Reader *reader, GError **error)
{
    FileLayout layout;
    if (!layout_detect(scan_past_mark(pending_text(reader)), reader->config->rules, &layout, error))
        return false;
    reader->kind = layout.kind;
    if (layout.kind == CHUNK_ROWS) {
        reader->separator = layout.header.separator;
        buffer_append(&reader->header, layout.header.row.data, layout.header.row.length);
        /* The header stays in the text, where table_decode skips it as a repeated header. That way
         * its lines are counted like those of any row. */
        discard(reader, (size_t)(layout.header.row.data - reader->pending.data));
    }
    return true;
}

/* Fails if the file ends inside a list. A truncated record has been rejected already, but
 * truncation between two records would otherwise go unnoticed. */
static bool check_end(const Reader *reader, GError **error)
{
    if (!reader->splitter.skipping && !(reader->splitter.depth > 0 && reader->last_was_complete))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_RECORD,
                "it ends at line %" G_GUINT64_FORMAT
                " with a bracket still open, so it is cut short "
                "or broken; the records before that were read",
                reader->line);
    return false;
}

/* The reader's pending text, while a feed is read, is the records of its items. */
typedef struct {
    Reader *reader;
    uint64_t line; /* of the end of the pending text */
    GError *error;
} FeedReader;

/* Line ends between the records give each the line on which its item starts. */
static void take_item(void *context, Slice record, uint64_t line)
{
    FeedReader *feed = context;
    Reader *reader = feed->reader;
    Buffer *pending = &reader->pending;
    if (feed->error)
        return;
    for (; feed->line < line; feed->line++)
        BUFFER_PUSH(pending, char, '\n');
    BUFFER_PUSH(&reader->spans, ChunkSpan, (ChunkSpan){pending->length, record.length});
    buffer_append(pending, record.data, record.length);
    if (pending->length >= CHUNK_BYTES)
        emit_chunk(reader, CHUNK_VALUES, pending->length, &feed->error);
}

static bool read_feed(Reader *reader, GError **error)
{
    while (!reader->ended && reader->pending.length <= LIMIT_FEED_BYTES)
        if (!fill(reader, error))
            return false;
    g_auto(Buffer) text = reader->pending;
    reader->pending = (Buffer){0};
    FeedReader feed = {.reader = reader, .line = reader->line};
    g_autoptr(GError) fault = NULL;
    feed_read((Slice){text.data, text.length}, &reader->config->origin,
              (FeedOutput){take_item, &feed}, &fault);
    if (!feed.error && reader->spans.length)
        emit_chunk(reader, CHUNK_VALUES, reader->pending.length, &feed.error);
    if (!feed.error && !fault)
        return true;
    g_propagate_error(error, feed.error ?: g_steal_pointer(&fault));
    return false;
}

static bool read_records(Reader *reader, GError **error)
{
    bool ok = begin(reader, error) && cut(reader, error);
    while (ok && !reader->ended)
        ok = fill(reader, error) && cut(reader, error);
    return ok && check_end(reader, error);
}

static bool read_text(const ReaderConfig *config, Stream *stream, const char *name, GError **error)
{
    Reader reader = {
        .config = config, .stream = stream, .name = name, .line = 1, .last_was_complete = true};
    bool ok = read_head(&reader, error) &&
              (is_feed(&reader) ? read_feed(&reader, error) : read_records(&reader, error));
    buffer_clear(&reader.pending);
    buffer_clear(&reader.spans);
    buffer_clear(&reader.header);
    return ok;
}

bool reader_read(const ReaderConfig *config, Stream *stream, const char *name, GError **error)
{
    Slice head;
    if (!stream_peek(stream, strlen(REJECTED_LINE_START), &head, error))
        return false;
    if (!config->rules->encoding || slice_starts_with(head, slice_of(REJECTED_LINE_START)))
        return read_text(config, stream, name, error);
    TextStream text;
    text_stream_init(&text, stream, config->rules->encoding);
    bool done = read_text(config, &text.stream, name, error);
    text_stream_clear(&text);
    return done;
}
