#include "consumer/archive/chunk.h"

#include "base/scan.h"
#include "consumer/archive/table.h"
#include "consumer/limits.h"
#include "index/store/rejected.h"

void chunk_free(Chunk *chunk)
{
    g_free(chunk->name);
    buffer_clear(&chunk->text);
    buffer_clear(&chunk->spans);
    buffer_clear(&chunk->header);
    g_free(chunk);
}

/* Decodes a line from a file of rejects, or returns false if `line` is not one. Rejects are saved
 * after conversion to UTF-8, so only those that failed to convert are converted again. */
static bool decode_reject(Decoder *decoder, Slice line)
{
    g_autoptr(GBytes) bytes =
        slice_starts_with(line, slice_of(REJECTED_LINE_START)) ? rejected_unwrap(line) : NULL;
    if (!bytes)
        return false;
    gsize length = 0;
    const char *data = g_bytes_get_data(bytes, &length);
    Slice raw = {length ? data : "", length};
    if (scan_is_utf8(raw))
        ingest_unpadded(decoder, raw);
    else
        ingest_message(decoder, raw, decoder->flags, decoder->sink);
    return true;
}

static void decode_lines(Decoder *decoder, Slice text, uint64_t *line)
{
    for (; text.length; (*line)++) {
        Slice next = scan_line(&text);
        if (!decode_reject(decoder, next))
            ingest_line(decoder, next);
    }
}

static void decode_values(Decoder *decoder, const Chunk *chunk, uint64_t *line)
{
    const char *counted = chunk->text.data;
    for (size_t i = 0; i < BUFFER_COUNT(&chunk->spans, ChunkSpan); i++) {
        ChunkSpan span = BUFFER_ITEMS(&chunk->spans, ChunkSpan)[i];
        Slice value = {chunk->text.data + span.start, span.length};
        *line += scan_count_lines(slice_between(counted, value.data));
        counted = value.data;
        if (!decode_reject(decoder, value))
            ingest_line(decoder, value);
    }
}

void chunk_decode(const Chunk *chunk, Decoder *decoder, const RecordSink *sink, uint64_t *line)
{
    Slice text = {chunk->text.data, chunk->text.length};
    decoder->sink = sink;
    decoder->flags = 0;
    *line = chunk->first_line;
    switch (chunk->kind) {
    case CHUNK_LINES:
        decode_lines(decoder, text, line);
        break;
    case CHUNK_VALUES:
        decode_values(decoder, chunk, line);
        break;
    case CHUNK_ROWS:
        table_decode(decoder, text, (Slice){chunk->header.data, chunk->header.length},
                     chunk->separator, line);
        break;
    case CHUNK_CUT:
        decoder_refuse(decoder, REJECT_SIZE,
                       "a record of more than %d bytes, of which only the start is kept; the limit "
                       "is %d",
                       LIMIT_KEPT_BYTES, LIMIT_RECORD_BYTES);
        decoder_reject(decoder, text);
        break;
    }
}
