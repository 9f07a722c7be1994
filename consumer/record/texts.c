#include "consumer/record/texts.h"

#include "consumer/record/debezium_values.h"
#include "consumer/record/overlap.h"
#include "consumer/scan.h"

/* The fields that make up a body. */
typedef struct {
    size_t count;
    const JsonNode *fields[FIELDS_MOST_TEXTS + 1];
    OverlapText texts[FIELDS_MOST_TEXTS + 1];
} BodyParts;

void texts_append_paragraph(Buffer *joined, Slice text)
{
    if (joined->length && text.length)
        buffer_append(joined, "\n\n", strlen("\n\n"));
    buffer_append(joined, text.data, text.length);
}

Slice texts_of_field(Decoder *decoder, const JsonNode *field, Buffer *joined)
{
    if (!field)
        return slice_of("");
    if (field->size == 1)
        return field->text;
    if (field->kind != NODE_ARRAY)
        return field_value(field, &decoder->names)->text;
    joined->length = 0;
    FOR_EACH_CHILD (paragraph, field)
        texts_append_paragraph(joined, decoder_text(decoder, paragraph));
    return (Slice){joined->data, joined->length};
}

static bool is_url(Slice text)
{
    return (slice_starts_with(text, slice_of("http://")) ||
            slice_starts_with(text, slice_of("https://"))) &&
           !memchr(text.data, ' ', text.length);
}

/* Whether a field may say something that the title and the body's own field do not. */
static bool may_add_text(Decoder *decoder, const JsonNode *field, const Record *record)
{
    const JsonNode *const *nodes = decoder->fields.nodes;
    if (field == nodes[ROLE_BODY] || field == nodes[ROLE_SOURCE] || field == nodes[ROLE_INDUSTRY])
        return false;
    /* This skips the title, and any other field of its name: a duplicate key, or the title of
     * something else. */
    if (nodes[ROLE_TITLE] && field->key_hash == nodes[ROLE_TITLE]->key_hash)
        return false;
    /* A title that --field overrides is not the story's. */
    if (decoder->rules->paths[ROLE_TITLE] && !decoder->rules->paths[ROLE_BODY] &&
        (name_memo_get(&decoder->names, field).roles & ROLE_BIT(ROLE_TITLE)))
        return false;
    const JsonNode *value = field_value(field, &decoder->names);
    if (!value || value->kind != NODE_STRING)
        return false;
    if (field->size == 1 &&
        (slice_equal(value->text, record->title) || slice_equal(value->text, record->body)))
        return false;
    return !field_is_placeholder(value) && !debezium_is_unavailable(value->text) &&
           !is_url(value->text);
}

/* The body's own field is not compared with the title, so that `body:` finds a story whose text
 * repeats its headline. */
static void add_part(Decoder *decoder, BodyParts *parts, const JsonNode *field)
{
    OverlapText *part = &parts->texts[parts->count];
    *part = (OverlapText){.may_repeat_title = field == decoder->fields.nodes[ROLE_BODY]};
    part->text = texts_of_field(decoder, field, &part->storage);
    parts->fields[parts->count++] = field;
}

/* Summaries come first, and otherwise the record's order holds, in which its nodes lie in memory.
 * The texts of a Bluesky post's link card are no summary of the post. */
static size_t place_of(Decoder *decoder, const JsonNode *field, const JsonNode *object)
{
    NameMeaning meaning = name_memo_get(&decoder->names, field);
    bool introduces = (meaning.traits & NAME_SUMMARY) || (meaning.roles & ROLE_BIT(ROLE_TITLE));
    bool is_summary = introduces && !(decoder->fields.traits & NAME_JETSTREAM);
    return (size_t)(field - object) + (is_summary ? 0 : object->size);
}

static Slice join_parts(Decoder *decoder, BodyParts *parts, const JsonNode *object)
{
    Buffer *joined = &decoder->joined_body;
    joined->length = 0;
    for (; parts->count; parts->count--) {
        size_t next = 0;
        for (size_t i = 1; i < parts->count; i++)
            if (place_of(decoder, parts->fields[i], object) <
                place_of(decoder, parts->fields[next], object))
                next = i;
        texts_append_paragraph(joined, parts->texts[next].text);
        buffer_clear(&parts->texts[next].storage);
        parts->fields[next] = parts->fields[parts->count - 1];
        parts->texts[next] = parts->texts[parts->count - 1];
    }
    return (Slice){joined->data, joined->length};
}

void texts_read(Decoder *decoder, const JsonNode *object, Record *record)
{
    const Fields *fields = &decoder->fields;
    const JsonNode *body = fields->nodes[ROLE_BODY];
    record->title = texts_of_field(decoder, fields->nodes[ROLE_TITLE], &decoder->title);
    record->body = texts_of_field(decoder, body, &decoder->body);
    decoder->joined = false;
    decoder->unavailable = (debezium_is_unavailable(record->title) ? ROLE_BIT(ROLE_TITLE) : 0) |
                           (debezium_is_unavailable(record->body) ? ROLE_BIT(ROLE_BODY) : 0);
    if (decoder->unavailable & ROLE_BIT(ROLE_BODY))
        return;
    BodyParts parts;
    parts.count = 0;
    for (size_t i = 0; i < fields->text_count; i++) {
        if (!may_add_text(decoder, fields->texts[i], record))
            continue;
        if (body && parts.count == 0)
            add_part(decoder, &parts, body);
        add_part(decoder, &parts, fields->texts[i]);
    }
    if (parts.count == 0)
        return;
    overlap_remove(record->title, parts.texts, parts.count);
    Slice joined = join_parts(decoder, &parts, object);
    decoder->joined = !slice_equal(joined, record->body);
    if (decoder->joined)
        record->body = joined;
}
