#include "consumer/record/texts.h"

#include "base/scan.h"
#include "consumer/record/debezium_values.h"
#include "consumer/record/excerpt.h"
#include "consumer/record/overlap.h"
#include "consumer/record/rich_text.h"
#include "index/seam.h"

/* The fields that make up a body. */
typedef struct {
    size_t count;
    const JsonNode *fields[FIELDS_MOST_TEXTS + 1];
    OverlapText texts[FIELDS_MOST_TEXTS + 1];
    Buffer storage[FIELDS_MOST_TEXTS + 1]; /* for the text of an object or an array */
} BodyParts;

void texts_append_paragraph(Buffer *joined, Slice text)
{
    rich_text_append(joined, "\n\n", text);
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

/* A field's name without a closing "text" or "html". */
static Slice name_stem(Slice name)
{
    static const char *const forms[] = {"text", "html", NULL};
    size_t length = name.length - MIN(name.length, strlen("html"));
    if (!length || !scan_is_any_of(slice_after(name, length), forms))
        return name;
    return (Slice){name.data, length - (name.data[length - 1] == '_')};
}

/* Whether `field` is the body in its other form, as `body_html` is beside `body`. What HTML has
 * beyond the plain form is captions and links to other stories. */
static bool is_other_form(const JsonNode *field, const JsonNode *body)
{
    return body && slice_equal(name_stem(field->key), name_stem(body->key)) &&
           excerpt_visible_length(field->text) <= 2 * body->text.length;
}

/* Whether the body's own field holds no words of the story. Names such as `story` and `transcript`
 * may also hold a number or a link; the names that format 1 knew are always believed. */
static bool lacks_story(const Fields *fields, Slice text)
{
    return excerpt_is_withheld(text) ||
           (fields->ranks[ROLE_BODY] >= RANK_AFTER_FORMAT_1 &&
            (fields->nodes[ROLE_BODY]->kind == NODE_NUMBER || is_url(text)));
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
    if (field->size > 1)
        return true;
    Slice text = field->text;
    return field->kind == NODE_STRING && slice_trim(text).length &&
           !slice_equal(text, record->title) && !slice_equal(text, record->body) &&
           !field_is_placeholder(field) && !debezium_is_unavailable(text) &&
           !excerpt_is_withheld(text) && !is_url(text) &&
           (decoder->rules->paths[ROLE_BODY] || !is_other_form(field, nodes[ROLE_BODY]));
}

static void add_part(Decoder *decoder, BodyParts *parts, const JsonNode *field)
{
    size_t at = parts->count++;
    parts->fields[at] = field;
    parts->storage[at] = (Buffer){0};
    parts->texts[at] = (OverlapText){
        .text = rich_text_read(field, &decoder->names, &parts->storage[at]),
        .is_story = field == decoder->fields.nodes[ROLE_BODY],
    };
}

/* Summaries come first, and otherwise the record's order holds, in which its nodes lie in memory.
 * The texts of a Bluesky post's link card are no summary of the post. */
static size_t place_of(Decoder *decoder, const JsonNode *field, const JsonNode *object)
{
    bool introduces = name_introduces_story(name_memo_get(&decoder->names, field));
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
        rich_text_append(joined, TEXT_SEAM, parts->texts[next].text);
        buffer_clear(&parts->texts[next].remainder);
        buffer_clear(&parts->storage[next]);
        parts->fields[next] = parts->fields[parts->count - 1];
        parts->texts[next] = parts->texts[parts->count - 1];
        parts->storage[next] = parts->storage[parts->count - 1];
    }
    return (Slice){joined->data, joined->length};
}

/* An update may leave out a long text other than the body's own field. That text is then most of
 * the story, so the stored body is kept. Returns the placeholder in that case, and else `body`. */
static Slice body_or_placeholder(const Fields *fields, Slice body)
{
    const size_t shortest_left_out = 2000; /* PostgreSQL's threshold for TOAST */
    for (size_t i = 0; i < fields->text_count && body.length < shortest_left_out; i++)
        if (fields->texts[i] != fields->nodes[ROLE_TITLE] &&
            debezium_is_unavailable(fields->texts[i]->text))
            return fields->texts[i]->text;
    return body;
}

void texts_read(Decoder *decoder, const JsonNode *object, Record *record)
{
    const Fields *fields = &decoder->fields;
    const JsonNode *body = fields->nodes[ROLE_BODY];
    record->title = texts_of_field(decoder, fields->nodes[ROLE_TITLE], &decoder->title);
    record->body = rich_text_read(body, &decoder->names, &decoder->body);
    /* The plain reading is only needed to tell whether this one differs from it. */
    decoder->joined =
        body && body->size > 1 &&
        !slice_equal(record->body, texts_of_field(decoder, body, &decoder->joined_body));
    if (body && lacks_story(fields, record->body)) {
        body = NULL;
        record->body = slice_of("");
        decoder->joined = true;
    }
    record->body = body_or_placeholder(fields, record->body);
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
    if (!slice_equal(joined, record->body)) {
        decoder->joined = true;
        record->body = joined;
    }
}
