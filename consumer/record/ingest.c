/* A text is first parsed as one JSON value, which nearly always succeeds. If it is too large or is
 * not one valid value, it is split, so that each good record in it is still accepted. */
#include "consumer/record/ingest.h"

#include "base/scan.h"
#include "consumer/limits.h"
#include "consumer/record/code_fence.h"
#include "consumer/record/debezium.h"
#include "consumer/record/envelope.h"
#include "consumer/record/feed_items.h"
#include "consumer/record/ngram.h"
#include "consumer/record/schema_registry.h"
#include "consumer/record/split.h"

static bool is_too_large(Slice text)
{
    return text.length > LIMIT_RECORD_BYTES;
}

static DomStatus parse_and_open(Decoder *decoder, Slice text)
{
    const JsonNode *root = NULL;
    if (is_too_large(text))
        return DOM_MALFORMED;
    decoder->longest = MAX(decoder->longest, text.length);
    DomStatus status = document_parse(&decoder->document, text, &root);
    if (status == DOM_PARSED)
        envelope_open(decoder, root);
    return status;
}

/* Rejects `text`, which must be the text that the decoder last tried to parse. */
static void reject_unparsed(Decoder *decoder, Slice text, DomStatus status)
{
    if (is_too_large(text)) {
        decoder_refuse(decoder, REJECT_SIZE, "a record of %zu bytes; the limit is %d (%d MiB)",
                       text.length, LIMIT_RECORD_BYTES, LIMIT_RECORD_BYTES >> 20);
    } else if (status == DOM_TOO_DEEP) {
        decoder_refuse(decoder, REJECT_SIZE, "nested more than %d deep", LIMIT_RECORD_DEPTH);
    } else if (!scan_is_utf8(text)) {
        decoder_refuse_encoding(decoder);
    } else {
        g_autofree char *reason = document_explain(&decoder->document);
        decoder_refuse(decoder, REJECT_JSON, "%s", reason);
    }
    decoder_reject(decoder, text);
}

/* Whether `text` splits into records. A single broken record does not count, since it would split
 * into meaningless fragments. */
static bool splits_into_records(Slice text, bool eager)
{
    Splitter splitter = {.eager = eager};
    Slice rest = text;
    SplitItem item;
    bool some = false;
    while (splitter_next(&splitter, &rest, true, &item)) {
        if (item.text.length == text.length || (!item.complete && splitter.depth == 0))
            return false;
        some |= item.complete;
    }
    return some;
}

/* Decodes `text`, splitting it if it does not parse. A part may be a broken wrapper that needs
 * splitting in turn, and `levels_left` bounds that recursion so that the time stays linear. */
static void ingest_value(Decoder *decoder, Slice text, unsigned levels_left)
{
    DomStatus status = parse_and_open(decoder, text);
    if (status == DOM_PARSED)
        return;
    Splitter splitter = {.eager = !splits_into_records(text, false)};
    if (levels_left == 0 || (splitter.eager && !splits_into_records(text, true))) {
        reject_unparsed(decoder, text, status);
        return;
    }
    SplitItem item;
    while (splitter_next(&splitter, &text, true, &item))
        ingest_value(decoder, item.text, levels_left - 1);
}

enum {
    SPLIT_LEVELS = 2
};

void ingest_line(Decoder *decoder, Slice line)
{
    line = scan_past_mark(line);
    Slice trimmed = slice_trim(line);
    if (trimmed.length == 0 || is_code_fence(trimmed) || slice_starts_with(trimmed, slice_of("//")))
        return;
    if (decoder->rules->corpus == CORPUS_NGRAMS)
        ngram_read(decoder, line);
    else
        ingest_value(decoder, trimmed, SPLIT_LEVELS);
}

void ingest_text(Decoder *decoder, Slice text)
{
    Slice trimmed = slice_trim(scan_past_mark(text));
    if (trimmed.length == 0) {
        decoder_refuse(decoder, REJECT_SHAPE, "an empty message");
        decoder_reject(decoder, text);
        return;
    }
    if (decoder->rules->corpus != CORPUS_NGRAMS) {
        if (parse_and_open(decoder, trimmed) == DOM_PARSED)
            return;
        if (feed_items_open_text(decoder, text))
            return;
        if (!split_by_lines(trimmed)) {
            ingest_value(decoder, trimmed, SPLIT_LEVELS);
            return;
        }
    }
    while (text.length)
        ingest_line(decoder, scan_line(&text));
}

void ingest_message(Decoder *decoder, Slice message, uint8_t flags, const RecordSink *sink)
{
    decoder->sink = sink;
    decoder->flags = flags;
    const char *encoding = decoder->rules->encoding;
    g_autofree char *converted = NULL;
    /* Schema Registry's serialisers always write UTF-8. */
    if (encoding && message.length && schema_registry_open(message).format != REGISTRY_JSON) {
        gsize length = 0;
        converted =
            g_convert(message.data, (gssize)message.length, "UTF-8", encoding, NULL, &length, NULL);
        if (!converted) {
            decoder_refuse_encoding(decoder);
            decoder_reject(decoder, message);
            return;
        }
        message = (Slice){converted, length};
    }
    ingest_unpadded(decoder, message);
}

void ingest_keyed_message(Decoder *decoder, Slice key, const Slice *value, uint8_t flags,
                          const RecordSink *sink)
{
    decoder->sink = sink;
    decoder->flags = flags;
    decoder->message_key = schema_registry_open(key).payload;
    if (value)
        ingest_message(decoder, *value, flags, sink);
    else
        debezium_open_tombstone(decoder);
    decoder->message_key = (Slice){0};
}

static void reject_binary(Decoder *decoder, const RegistryMessage *opened, Slice message)
{
    bool avro = opened->format == REGISTRY_AVRO;
    decoder_refuse(decoder, avro ? REJECT_AVRO : REJECT_PROTOBUF,
                   "%s with Schema Registry id %u; only JSON can be read, so write the topic with "
                   "a JSON or JSON Schema serialiser",
                   avro ? "Avro" : "Protobuf", opened->schema_id);
    decoder_reject(decoder, message);
}

void ingest_unpadded(Decoder *decoder, Slice text)
{
    RegistryMessage opened = schema_registry_open(text);
    if (opened.format == REGISTRY_AVRO || opened.format == REGISTRY_PROTOBUF) {
        reject_binary(decoder, &opened, text);
        return;
    }
    text = opened.payload;
    decoder->longest = MAX(decoder->longest, text.length);
    decoder->message.length = 0;
    buffer_append(&decoder->message, text.data, text.length);
    ingest_text(decoder, (Slice){decoder->message.data, text.length});
}
