#include "consumer/record/envelope.h"

#include "consumer/record/story.h"

static void open_value(Decoder *decoder, const JsonNode *value, Slice raw);

static bool is_object(const JsonNode *node)
{
    return node && node->kind == NODE_OBJECT;
}

static const Fields *find_fields(Decoder *decoder, const JsonNode *object)
{
    fields_find(&decoder->fields, object, decoder->rules, &decoder->names);
    return &decoder->fields;
}

static bool is_story(const Fields *fields)
{
    return fields->nodes[ROLE_TIME] && (fields->present & ROLES_OF_TEXT);
}

/* Reads `object` as a story and passes it to the sink. decoder->fields must already describe it. */
static bool emit(Decoder *decoder, const JsonNode *object, uint8_t flags, Slice raw, Record *record)
{
    bool accepted = story_read(decoder, object, flags, record);
    if (accepted)
        decoder->sink->accept(decoder->sink->context, record, raw);
    else
        decoder_reject(decoder, raw);
    return accepted;
}

/* Decodes a Debezium change event, or returns false if `event` is not one. An update that changes a
 * row's identity also withdraws the old identity. */
static bool open_change(Decoder *decoder, const JsonNode *event, Slice raw)
{
    const JsonNode *before = field_named(event, "before");
    const JsonNode *after = field_named(event, "after");
    if (!field_named(event, "op") || !(is_object(before) || is_object(after)))
        return false;
    Record record;
    if (!is_object(after)) {
        find_fields(decoder, before);
        emit(decoder, before, RECORD_WITHDRAWN, raw, &record);
        return true;
    }
    find_fields(decoder, after);
    if (emit(decoder, after, 0, raw, &record) && is_object(before)) {
        Identity current = record.version.identity;
        find_fields(decoder, before);
        if (story_read(decoder, before, RECORD_WITHDRAWN, &record) &&
            identity_compare(record.version.identity, current) != 0)
            decoder->sink->accept(decoder->sink->context, &record, raw);
    }
    return true;
}

/* Returns the object inside an Elasticsearch hit or a Kafka Connect message, or NULL. */
static const JsonNode *find_payload(const JsonNode *object)
{
    const JsonNode *source = field_named(object, "_source");
    const JsonNode *payload = field_named(object, "payload");
    if (is_object(source))
        return source;
    bool connect =
        is_object(payload) && (field_named(object, "schema") || field_named(payload, "op"));
    return connect ? payload : NULL;
}

/* Whether `array` is a list of stories. If a list is `expected` here, it may be empty or start with
 * any object. Otherwise its first item must look like a story. */
static bool holds_stories(Decoder *decoder, const JsonNode *array, bool expected)
{
    const JsonNode *first = array + 1;
    if (array->size == 1 || !is_object(first))
        return array->size == 1 && expected;
    return expected || is_story(find_fields(decoder, first));
}

/* Decodes the lists of stories in an API reply, and returns false if it has none. Unless the reply
 * is `textless`, it may itself be a story that lacks a time, so its arrays are tested more
 * strictly. */
static bool open_lists(Decoder *decoder, const JsonNode *reply, bool textless)
{
    bool found = false;
    FOR_EACH_CHILD (field, reply) {
        bool listed = name_memo_get(&decoder->names, field).traits & NAME_LIST;
        if (listed && field->kind == NODE_OBJECT) {
            found |= open_lists(decoder, field, textless);
        } else if (field->kind == NODE_ARRAY && (listed || textless) &&
                   holds_stories(decoder, field, listed && textless)) {
            FOR_EACH_CHILD (item, field)
                open_value(decoder, item, item->raw);
            found = true;
        }
    }
    return found;
}

/* Whether an object that lacks a time or text must still be a story, and not a wrapper. */
static bool is_partial_story(const Decoder *decoder, const Fields *fields)
{
    return (fields->nodes[ROLE_BODY] && fields->nodes[ROLE_TITLE] &&
            !fields->nodes[ROLE_SUMMARY]) ||
           (decoder->rules->has_default_time && fields->nodes[ROLE_BODY]) ||
           fields->nodes[ROLE_DELETED];
}

/* Whether an object that looks like a story may be a whole RSS feed, which has a date and a
 * description of its own. A story that lists related stories differs in having a real body. */
static bool may_be_feed(const Fields *fields)
{
    const JsonNode *description = fields->nodes[ROLE_SUMMARY];
    return fields->has_list && description && description == fields->nodes[ROLE_BODY];
}

static void open_object(Decoder *decoder, const JsonNode *object, Slice raw)
{
    Record record;
    /* The envelope is not opened if a --field path matches, since such a path may lead through
     * it. */
    const JsonNode *payload = find_payload(object);
    const Fields *fields = find_fields(decoder, object);
    if (payload && !(fields->present & decoder->rules->named_roles)) {
        open_value(decoder, payload, raw);
        return;
    }
    if (!is_story(fields) || may_be_feed(fields)) {
        bool partial = is_partial_story(decoder, fields);
        bool textless = !(fields->present & ROLES_OF_TEXT);
        if (open_change(decoder, object, raw) ||
            (!partial && open_lists(decoder, object, textless)))
            return;
        find_fields(decoder, object);
    }
    emit(decoder, object, 0, raw, &record);
}

/* `raw` is the text that the sink receives: the value itself, or the envelope that it came in. */
static void open_value(Decoder *decoder, const JsonNode *value, Slice raw)
{
    static const char *const kinds[] = {
        [NODE_ARRAY] = "an array without objects",
        [NODE_STRING] = "a string",
        [NODE_NUMBER] = "a number",
        [NODE_BOOLEAN] = "a boolean",
        [NODE_NULL] = "null",
    };
    if (value->kind == NODE_OBJECT) {
        open_object(decoder, value, raw);
        return;
    }
    bool holds_objects = false;
    for (const JsonNode *node = value; node < value + value->size && !holds_objects; node++)
        holds_objects = node->kind == NODE_OBJECT;
    if (!holds_objects) {
        decoder_refuse(decoder, REJECT_SHAPE, "%s, where a record should be a JSON object",
                       kinds[value->kind]);
        decoder_reject(decoder, raw);
        return;
    }
    FOR_EACH_CHILD (item, value)
        open_value(decoder, item, item->raw);
}

void envelope_open(Decoder *decoder, const JsonNode *value)
{
    open_value(decoder, value, value->raw);
}
