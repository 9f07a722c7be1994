#include "consumer/record/debezium.h"

#include "base/scan.h"
#include "consumer/limits.h"
#include "consumer/record/connect_time.h"
#include "consumer/record/story.h"

static bool is_object(const JsonNode *node)
{
    return node && node->kind == NODE_OBJECT;
}

static bool is_null(const JsonNode *node)
{
    return !node || node->kind == NODE_NULL;
}

static bool has_text(const JsonNode *object, const char *name, const char *text)
{
    return slice_equal(field_text(object, name), slice_of(text));
}

static void note_delete_events(Decoder *decoder)
{
    if (!decoder->notes->has_delete_events)
        decoder->notes->has_delete_events = true;
}

const JsonNode *debezium_parse_inner(Decoder *decoder, Slice text)
{
    const JsonNode *root = NULL;
    if (text.length > LIMIT_RECORD_BYTES)
        return NULL;
    decoder->inner_text.length = 0;
    buffer_append(&decoder->inner_text, text.data, text.length);
    Slice padded = slice_trim((Slice){decoder->inner_text.data, text.length});
    bool parsed = document_parse(&decoder->inner, padded, &root) == DOM_PARSED;
    return parsed && is_object(root) ? root : NULL;
}

/* Returns the row in an event's `before` or `after`, or NULL. MongoDB's is JSON within a string,
 * and a dump of an Avro topic wraps it in the name of its type. */
static const JsonNode *row_in(Decoder *decoder, const JsonNode *image)
{
    if (image && image->kind == NODE_STRING)
        return debezium_parse_inner(decoder, image->text);
    if (!is_object(image))
        return NULL;
    const JsonNode *first = image + 1;
    bool wraps = image->size > 1 && first->size == image->size - 1 && is_object(first) &&
                 slice_ends_with(first->key, slice_of(".Value"));
    return wraps ? first : image;
}

/* Returns the columns in the message's key, or NULL. */
static const JsonNode *row_in_key(Decoder *decoder)
{
    const JsonNode *key = debezium_parse_inner(decoder, decoder->message_key);
    const JsonNode *payload = key ? field_named(key, "payload") : NULL;
    return is_object(payload) && field_named(key, "schema") ? payload : key;
}

/* A MongoDB delete names its document only in the key, whose `id` is the JSON of the document's
 * `_id`. Before version 2, Debezium put a `filter` in the event too. */
static const JsonNode *deleted_document(Decoder *decoder, const JsonNode *event)
{
    const JsonNode *filter = row_in(decoder, field_named(event, "filter"));
    if (filter)
        return filter;
    Slice id = field_text(row_in_key(decoder), "id");
    g_autofree char *document = g_strdup_printf("{\"_id\":%.*s}", (int)id.length, id.data);
    return debezium_parse_inner(decoder, slice_of(document));
}

/* Finds the fields and the types of the row in the member `name` of the event. */
static void turn_to(Decoder *decoder, const JsonNode *row, const JsonNode *schema, const char *name)
{
    decoder->event.schema = connect_member_schema(schema, slice_of(name));
    fields_find(&decoder->fields, row, decoder->rules, &decoder->names);
}

/* Reads the row in the member `name`. Returns false if there is none, or it is refused. */
static bool read_image(Decoder *decoder, const JsonNode *event, const JsonNode *schema,
                       const char *name, uint8_t flags, Record *record)
{
    const JsonNode *row = row_in(decoder, field_named(event, name));
    if (!row)
        return false;
    turn_to(decoder, row, schema, name);
    return story_read(decoder, row, flags, record);
}

static void reject(Decoder *decoder, Slice raw, const char *reason)
{
    decoder_refuse(decoder, REJECT_SHAPE, "%s", reason);
    decoder_reject(decoder, raw);
}

static void open_delete(Decoder *decoder, const JsonNode *event, const JsonNode *schema, Slice raw)
{
    const JsonNode *row = row_in(decoder, field_named(event, "before"));
    if (!row && has_text(field_named(event, "source"), "connector", "mongodb"))
        row = deleted_document(decoder, event);
    else if (!row)
        row = row_in_key(decoder);
    if (!row) {
        reject(
            decoder, raw,
            "a Debezium delete that names its row only in the Kafka message's key; read the topic "
            "with --key id, or have the connector send the old row in `before`");
        return;
    }
    Record record;
    turn_to(decoder, row, schema, "before");
    story_emit(decoder, row, RECORD_WITHDRAWN, raw, &record);
}

/* An update that changes a row's identity withdraws the old identity first. */
static void withdraw_if_renamed(Decoder *decoder, const JsonNode *event, const JsonNode *schema,
                                Slice raw)
{
    Record after;
    Record before;
    if (!is_null(field_named(event, "before")) &&
        read_image(decoder, event, schema, "after", 0, &after) &&
        read_image(decoder, event, schema, "before", RECORD_WITHDRAWN, &before) &&
        identity_compare(before.version.identity, after.version.identity) != 0)
        decoder->sink->accept(decoder->sink->context, &before, raw);
}

static void open_write(Decoder *decoder, const JsonNode *event, const JsonNode *schema, Slice raw)
{
    withdraw_if_renamed(decoder, event, schema, raw);
    const JsonNode *row = row_in(decoder, field_named(event, "after"));
    if (!row) {
        reject(decoder, raw,
               "a Debezium event without the new row in `after`; for MongoDB, set "
               "capture.mode=change_streams_update_full");
        return;
    }
    Record record;
    turn_to(decoder, row, schema, "after");
    story_emit(decoder, row, 0, raw, &record);
}

static bool is_change(const JsonNode *event)
{
    return field_named(event, "op") &&
           (field_named(event, "before") || field_named(event, "after") ||
            field_named(event, "source") || has_text(event, "op", "t"));
}

/* Whether the event is a heartbeat, a transaction's boundary, a schema change, a message in
 * PostgreSQL's log, or a tombstone that a converter has wrapped. */
static bool concerns_no_row(const JsonNode *event)
{
    if (field_named(event, "op"))
        return has_text(event, "op", "m") && field_named(event, "message");
    if (has_text(event, "status", "BEGIN") || has_text(event, "status", "END"))
        return field_named(event, "id");
    if (field_named(event, "ddl") || field_named(event, "tableChanges"))
        return field_named(event, "source") || field_named(event, "databaseName");
    const JsonNode *payload = field_named(event, "payload");
    if (payload)
        return is_null(payload) && field_named(event, "schema");
    return event->size == 2 && field_named(event, "ts_ms");
}

bool debezium_open(Decoder *decoder, const JsonNode *event, Slice raw)
{
    if (concerns_no_row(event))
        return true;
    if (!is_change(event))
        return false;
    note_delete_events(decoder);
    RecordEvent outer = decoder->event;
    decoder->event.is_change = true;
    bool only_before =
        is_null(field_named(event, "after")) && !is_null(field_named(event, "before"));
    if (has_text(event, "op", "t"))
        reject(decoder, raw,
               "a Debezium truncate: the table was emptied, but the event names no rows, so its "
               "stories stay. `tidings remove` takes them out");
    else if (has_text(event, "op", "d") || (only_before && !has_text(event, "op", "u")))
        open_delete(decoder, event, outer.schema, raw);
    else
        open_write(decoder, event, outer.schema, raw);
    decoder->event = outer;
    return true;
}

static void emit_change(Decoder *decoder, const JsonNode *row, uint8_t flags, Slice raw)
{
    Record record;
    decoder->event.is_change = true;
    story_emit(decoder, row, flags, raw, &record);
    decoder->event.is_change = false;
}

void debezium_open_flattened(Decoder *decoder, const JsonNode *row, Slice raw)
{
    if (field_named(row, "__deleted"))
        note_delete_events(decoder);
    emit_change(decoder, row, 0, raw);
}

void debezium_open_tombstone(Decoder *decoder)
{
    if (decoder->notes->has_delete_events)
        return;
    const JsonNode *row = decoder->rules->corpus == CORPUS_NGRAMS ? NULL : row_in_key(decoder);
    if (!row) {
        decoder_refuse(decoder, "tombstone",
                       "the message is a tombstone, with an empty value; to withdraw a story, send "
                       "it again with delFlag 1");
        decoder_reject(decoder, slice_of(""));
        return;
    }
    /* The sink gets an event, so that a reject can be replayed with --key. */
    g_autofree char *event =
        g_strdup_printf("{\"op\":\"d\",\"before\":%.*s}", (int)row->raw.length, row->raw.data);
    fields_find(&decoder->fields, row, decoder->rules, &decoder->names);
    emit_change(decoder, row, RECORD_WITHDRAWN, slice_of(event));
}
