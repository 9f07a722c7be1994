#include "consumer/record/envelope.h"

#include "consumer/record/binlog.h"
#include "consumer/record/columns.h"
#include "consumer/record/debezium.h"
#include "consumer/record/feed_items.h"
#include "consumer/record/jetstream.h"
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

/* Twitter and the New York Times leave out the list, or make it null, when a search finds nothing.
 */
static bool found_nothing(const JsonNode *reply)
{
    const JsonNode *count = field_at(reply, "meta.result_count", NULL);
    count = count ? count : field_at(reply, "response.meta.hits", NULL);
    return count && slice_equal(count->text, slice_of("0"));
}

static void open_object(Decoder *decoder, const JsonNode *object, Slice raw)
{
    Record record;
    /* The envelope is not opened if a --field path matches, since such a path may lead through
     * it. */
    const JsonNode *payload = find_payload(object);
    const Fields *fields = find_fields(decoder, object);
    bool may_open = !(fields->present & decoder->rules->named_roles);
    if (payload && may_open) {
        decoder->event.schema = field_named(object, "schema");
        open_value(decoder, payload, raw);
        decoder->event.schema = NULL;
        return;
    }
    if ((fields->traits & NAME_JETSTREAM) && jetstream_open(decoder, object, raw))
        return;
    if (fields->has_list && feed_items_open_json(decoder, object))
        return;
    if ((fields->traits & NAME_BINLOG) && may_open && binlog_open(decoder, object, raw))
        return;
    if (!is_story(fields) || may_be_feed(fields)) {
        bool partial = is_partial_story(decoder, fields);
        bool textless = !(fields->present & ROLES_OF_TEXT);
        if (debezium_open(decoder, object, raw) ||
            (textless && (found_nothing(object) || columns_open(decoder, object))) ||
            (!partial && open_lists(decoder, object, textless)))
            return;
        find_fields(decoder, object);
    }
    if (fields->is_flattened_change)
        debezium_open_flattened(decoder, object, raw);
    else
        story_emit(decoder, object, 0, raw, &record);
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
    /* GDELT replies to a search that finds nothing with {}. */
    bool is_empty = value->size == 1 && value->kind == NODE_OBJECT;
    /* A dump of a Debezium topic shows each tombstone as null. */
    bool is_tombstone = value->kind == NODE_NULL && decoder->notes->has_delete_events;
    if (!is_empty && !is_tombstone)
        open_value(decoder, value, value->raw);
}
