/* Any bytes, as a message and as a file, become records that the index can take, or rejects. */
#include "base/scan.h"
#include "consumer/archive/reader.h"
#include "consumer/limits.h"
#include "index/segment/column.h"

static void check_record(G_GNUC_UNUSED void *context, const Record *record, Slice raw)
{
    g_assert(raw.length > 0 && record->time >= LIMIT_EARLIEST_TIME && record->version.updated >= 0);
    g_assert(scan_is_utf8(record->title) && scan_is_utf8(record->body) &&
             scan_is_utf8(record->url));
    g_assert(record->label_count <= LIMIT_RECORD_LABELS);
    for (size_t i = 0; i < record->label_count; i++)
        g_assert(record->labels[i].value.length > 0 && scan_is_utf8(record->labels[i].value));
    g_assert((uint64_t)record->version.updated >> COLUMN_WIDTH_MAX == 0);

    /* With text in place of its markers, the frame is one line of strict JSON. */
    g_auto(Buffer) json = {0};
    for (size_t i = 0; i < record->frame.length; i++) {
        unsigned char byte = record->frame.data[i];
        g_assert(byte != '\n' && byte != '\r');
        BUFFER_PUSH(&json, char, byte <= FRAME_LAST ? 'x' : byte);
    }
    g_auto(Document) document = {0};
    const JsonNode *root = NULL;
    g_assert(document_parse(&document, (Slice){json.data, json.length}, &root) == DOM_PARSED);
    g_assert(root->kind == NODE_OBJECT && root->raw.length == json.length);
}

static void check_reject(G_GNUC_UNUSED void *context, G_GNUC_UNUSED Slice raw, const char *kind,
                         const char *reason)
{
    g_assert(*kind && *reason && g_utf8_validate(reason, -1, NULL));
}

static const RecordSink sink = {check_record, check_reject, NULL};

static bool decode_chunk(void *input_format, Chunk *chunk, G_GNUC_UNUSED GError **error)
{
    g_autoptr(Decoder) decoder = decoder_take(input_format);
    uint64_t line = 0;
    chunk_decode(chunk, decoder, &sink, &line);
    chunk_free(chunk);
    return true;
}

static StreamStatus pull_nothing(G_GNUC_UNUSED Stream *stream, G_GNUC_UNUSED Buffer *out,
                                 G_GNUC_UNUSED size_t size, G_GNUC_UNUSED GError **error)
{
    return STREAM_END;
}

static void read_as_file(InputFormat *input_format, Slice bytes)
{
    Stream stream = {.pull = pull_nothing};
    buffer_append(&stream.peeked, bytes.data, bytes.length);
    g_autoptr(GError) error = NULL;
    ReaderConfig config = {
        .rules = input_format_rules(input_format), .take = decode_chunk, .context = input_format};
    if (!reader_read(&config, &stream, "fuzz", &error))
        g_assert(g_utf8_validate(error->message, -1, NULL));
    stream_clear(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const fields[] = {"title=a.0.b", NULL};
    static const char *const tags[] = {"tag=a.b", NULL};
    static const InputOptions options[] = {
        {0},
        {.fields = fields, .tags = tags, .key = "title,id", .default_time = "2023-10-01"},
        {.encoding = "GB18030"},
        {.input = "ngrams"},
    };
    static InputFormat *feeds[G_N_ELEMENTS(options)];
    Slice bytes = {(const char *)data, size};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!feeds[i])
            feeds[i] = input_format_new(&options[i], NULL);
        read_as_file(feeds[i], bytes);
        g_autoptr(Decoder) decoder = decoder_take(feeds[i]);
        ingest_message(decoder, bytes, 0, &sink);
    }
    return 0;
}
