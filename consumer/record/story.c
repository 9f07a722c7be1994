#include "consumer/record/story.h"

#include "consumer/limits.h"
#include "consumer/record/frame.h"
#include "consumer/record/identity.h"
#include "consumer/scan.h"

typedef struct {
    Decoder *decoder;
    const JsonNode *object;
    Record *record;
    Slice written_time; /* empty if the record has none */
} StoryContext;

static bool is_set(Slice flag)
{
    static const char *const words[] = {"1", "1.0", "true", "t", "yes", "y", NULL};
    return scan_is_any_of(flag, words);
}

static void join(Buffer *joined, const char *separator, Slice part)
{
    if (joined->length && part.length)
        buffer_append(joined, separator, strlen(separator));
    buffer_append(joined, part.data, part.length);
}

/* Returns a title or body without trimming it. An array is read as paragraphs, and joined. */
static Slice read_text_field(Decoder *decoder, Role role, Buffer *joined)
{
    const JsonNode *field = decoder->fields.nodes[role];
    if (!field)
        return slice_of("");
    if (field->kind != NODE_ARRAY)
        return field->size == 1 ? field->text : field_value(field, &decoder->names)->text;
    joined->length = 0;
    FOR_EACH_CHILD (paragraph, field)
        join(joined, "\n\n", decoder_text(decoder, paragraph));
    return (Slice){joined->data, joined->length};
}

/* NewsAPI truncates a body after 200 characters. Its description often says more, so it is put in
 * front of such a body. */
static Slice read_body(Decoder *decoder)
{
    Slice body = read_text_field(decoder, ROLE_BODY, &decoder->body);
    const JsonNode *const *nodes = decoder->fields.nodes;
    if (!nodes[ROLE_SUMMARY] || !nodes[ROLE_BODY] || nodes[ROLE_BODY]->kind != NODE_STRING ||
        !slice_ends_with(body, slice_of(" chars]")))
        return body;
    Slice summary = decoder_role_text(decoder, ROLE_SUMMARY);
    if (memmem(body.data, body.length, summary.data, summary.length))
        return body;
    decoder->body.length = 0;
    join(&decoder->body, "", summary);
    join(&decoder->body, "\n\n", body);
    return (Slice){decoder->body.data, decoder->body.length};
}

static void add_labels(Decoder *decoder, Slice name, const JsonNode *field)
{
    if (field->kind == NODE_ARRAY) {
        FOR_EACH_CHILD (item, field)
            add_labels(decoder, name, item);
        return;
    }
    Slice value = decoder_text(decoder, field);
    if (value.length)
        BUFFER_PUSH(&decoder->labels, Label, (Label){name, value});
}

static void add_labels_at(StoryContext *reading, const char *name, const char *path)
{
    Decoder *decoder = reading->decoder;
    decoder->found.length = 0;
    field_at(reading->object, path, &decoder->found);
    for (size_t i = 0; i < BUFFER_COUNT(&decoder->found, const JsonNode *); i++)
        add_labels(decoder, slice_of(name), BUFFER_ITEMS(&decoder->found, const JsonNode *)[i]);
}

static bool read_labels(StoryContext *reading)
{
    static const Role roles[] = {ROLE_SOURCE, ROLE_INDUSTRY, ROLE_HOST, ROLE_LANG};
    Decoder *decoder = reading->decoder;
    const Rules *rules = decoder->rules;
    decoder->labels.length = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        Role role = roles[i];
        if (rules->paths[role])
            add_labels_at(reading, role_name(role), rules->paths[role]);
        else if (decoder->fields.nodes[role])
            add_labels(decoder, slice_of(role_name(role)), decoder->fields.nodes[role]);
    }
    for (guint i = 0; i < rules->tags->len; i++) {
        const TagRule *tag = &g_array_index(rules->tags, TagRule, i);
        add_labels_at(reading, tag->name, tag->path);
    }
    size_t count = BUFFER_COUNT(&decoder->labels, Label);
    reading->record->labels = BUFFER_ITEMS(&decoder->labels, Label);
    reading->record->label_count = count;
    return count <= LIMIT_RECORD_LABELS ||
           decoder_refuse(decoder, REJECT_SIZE, "%zu values of source and tags; the limit is %d",
                          count, LIMIT_RECORD_LABELS);
}

static bool refuse_for_lack_of(StoryContext *reading, const char *what, Role role,
                               const char *or_else)
{
    Decoder *decoder = reading->decoder;
    g_autofree char *names = fields_list(reading->object);
    const char *path = decoder->rules->paths[role];
    return decoder_refuse(decoder, role == ROLE_TIME ? REJECT_TIME : REJECT_FIELDS,
                          "no %s%s%s; the fields are: %s. Name one with --field %s=FIELD%s", what,
                          path ? " in " : "", path ? path : "", names, role_name(role), or_else);
}

/* Tables often have the date in one column and the clock in another. */
static TimeStatus parse_with_day(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    Slice day = decoder_role_text(decoder, ROLE_DAY);
    decoder->clock.length = 0;
    join(&decoder->clock, "", day);
    /* A spreadsheet writes a bare date with the clock 00:00:00, which is dropped. If the date has
     * any other clock, the separate clock field is not used. */
    Slice midnight = slice_of(" 00:00:00");
    if (slice_ends_with(day, midnight))
        decoder->clock.length -= midnight.length;
    if (!memchr(decoder->clock.data, ':', decoder->clock.length))
        join(&decoder->clock, " ", reading->written_time);
    reading->written_time = (Slice){decoder->clock.data, decoder->clock.length};
    return time_parse(reading->written_time, &decoder->time_rules, &reading->record->time);
}

static bool read_time(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    const JsonNode *const *nodes = decoder->fields.nodes;
    int64_t *time = &reading->record->time;
    reading->written_time = decoder_role_text(decoder, ROLE_TIME);
    if (!nodes[ROLE_TIME]) {
        const Rules *rules = decoder->rules;
        bool fixed = rules->has_default_time && !rules->default_is_now;
        *time = fixed ? rules->default_time : g_get_real_time() / G_TIME_SPAN_MILLISECOND;
        return decoder_check_time(decoder, *time, slice_of("--default-time"));
    }
    TimeStatus status = time_parse(reading->written_time, &decoder->time_rules, time);
    if (status == TIME_UNREADABLE && nodes[ROLE_DAY] && nodes[ROLE_DAY] != nodes[ROLE_TIME])
        status = parse_with_day(reading);
    if (status != TIME_PARSED)
        return decoder_refuse_time(decoder, "", reading->written_time, status);
    /* NewsAPI dates a removed story at 0. Accepting it would stretch every series back to 1970. */
    if (*time == 0 && slice_equal(reading->record->title, slice_of("[Removed]")))
        return decoder_refuse(decoder, REJECT_TIME,
                              "NewsAPI's stand-in for a removed story, which has no time or text");
    return decoder_check_time(decoder, *time, reading->written_time);
}

/* Detects a table that was saved as one array for each column, which would otherwise be read as one
 * long story. */
static bool holds_columns(const Fields *fields)
{
    const JsonNode *times = fields->nodes[ROLE_TIME];
    const JsonNode *texts = fields->nodes[fields->nodes[ROLE_TITLE] ? ROLE_TITLE : ROLE_BODY];
    return times && texts && times->kind == NODE_ARRAY && times->size > 2 &&
           texts->size == times->size;
}

static bool check_presence(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    const Fields *fields = &decoder->fields;
    if (holds_columns(fields))
        return decoder_refuse(decoder, REJECT_SHAPE,
                              "its fields are whole columns; save an object for each story");
    bool withdrawn = reading->record->version.flags & RECORD_WITHDRAWN;
    bool lacks_time = !fields->nodes[ROLE_TIME] && !decoder->rules->has_default_time &&
                      !(withdrawn && identity_is_timeless(decoder));
    if (lacks_time && (fields->present & ROLE_BIT(ROLE_TIME)))
        return decoder_refuse(decoder, REJECT_TIME,
                              "no time: its field is empty. Give --default-time, or name another "
                              "with --field time=FIELD");
    if (lacks_time)
        return refuse_for_lack_of(reading, "time", ROLE_TIME, ", or give --default-time");
    bool bare = fields->nodes[ROLE_TIME] && fields->nodes[ROLE_URL] && !fields->has_other_text;
    if (!(fields->present & ROLES_OF_TEXT) && !withdrawn && !bare)
        return refuse_for_lack_of(reading, "title or body", ROLE_BODY, " or --field title=FIELD");
    return true;
}

bool story_read(Decoder *decoder, const JsonNode *object, uint8_t flags, Record *record)
{
    StoryContext reading = {.decoder = decoder, .object = object, .record = record};
    *record = (Record){
        .version.flags = flags | decoder->flags | decoder->rules->flags,
        .title = read_text_field(decoder, ROLE_TITLE, &decoder->title),
        .body = read_body(decoder),
        .url = decoder_role_text(decoder, ROLE_URL),
    };
    if (is_set(decoder_role_text(decoder, ROLE_DELETED)))
        record->version.flags |= RECORD_WITHDRAWN;
    if (!check_presence(&reading) || !read_time(&reading) || !read_labels(&reading) ||
        !identity_read(decoder, object, reading.written_time.length > 0, record))
        return false;
    record->frame = frame_build(object, record, &decoder->frame);
    return true;
}
