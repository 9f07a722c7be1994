#include "consumer/record/story.h"

#include "base/scan.h"
#include "consumer/feed/feed.h"
#include "consumer/limits.h"
#include "consumer/record/debezium_values.h"
#include "consumer/record/frame.h"
#include "consumer/record/identity.h"
#include "consumer/record/story_time.h"
#include "consumer/record/texts.h"

typedef struct {
    Decoder *decoder;
    const JsonNode *object;
    Record *record;
    StoryTime time;
} StoryContext;

static void add_labels(Decoder *decoder, Slice name, const JsonNode *field)
{
    if (field->kind == NODE_ARRAY) {
        FOR_EACH_CHILD (item, field)
            add_labels(decoder, name, item);
        return;
    }
    Slice value = decoder_text(decoder, field);
    if (value.length && !debezium_is_unavailable(value))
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

/* Detects a table that was saved as one array for each column, which would otherwise be read as one
 * long story. */
static bool holds_columns(const Fields *fields)
{
    const JsonNode *times = fields->nodes[ROLE_TIME];
    const JsonNode *texts = fields->nodes[fields->nodes[ROLE_TITLE] ? ROLE_TITLE : ROLE_BODY];
    return times && texts && times->kind == NODE_ARRAY && times->size > 2 &&
           texts->size == times->size;
}

static bool is_withdrawal(const StoryContext *reading)
{
    return reading->record->version.flags & RECORD_WITHDRAWN;
}

static bool check_text(StoryContext *reading)
{
    const Fields *fields = &reading->decoder->fields;
    bool bare = fields->nodes[ROLE_TIME] && fields->nodes[ROLE_URL] && !fields->has_other_text;
    return (fields->present & ROLES_OF_TEXT) || reading->record->body.length || bare ||
           is_withdrawal(reading) ||
           refuse_for_lack_of(reading, "title or body", ROLE_BODY, " or --field title=FIELD");
}

/* A database may send only the primary key of a deleted row, with nothing, or with zeros and empty
 * strings, in its other columns. Only --key can say which story that was. */
static bool check_deleted_row(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    const Record *record = reading->record;
    if (!is_withdrawal(reading) || !decoder->event.is_change || decoder->event.key.length)
        return true;
    bool timed = reading->time.found || decoder->rules->has_default_time;
    bool whole = timed && (record->url.length || record->title.length || record->body.length);
    bool keyed = decoder->rules->key->len > 0 && (timed || identity_is_timeless(decoder));
    return whole || keyed || debezium_refuse_key_only(decoder, reading->object);
}

static bool refuse_missing_time(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    Slice stand_in = reading->time.stand_in;
    if (stand_in.length)
        return decoder_refuse(decoder, REJECT_TIME,
                              "no time: \"%.*s\" is what programs write when they have none. Give "
                              "--default-time, or name another field with --field time=FIELD",
                              (int)stand_in.length, stand_in.data);
    if (decoder->fields.present & ROLE_BIT(ROLE_TIME))
        return decoder_refuse(decoder, REJECT_TIME,
                              "no time: its field is empty. Give --default-time, or name another "
                              "with --field time=FIELD");
    return refuse_for_lack_of(reading, "time", ROLE_TIME, ", or give --default-time");
}

/* A poller adds FIELD_FIRST_POLLED to a record whose own time is missing or cannot be used. */
static bool take_polled_time(StoryContext *reading)
{
    Slice written = field_text(reading->object, FIELD_FIRST_POLLED);
    reading->time.found = false;
    return time_parse(written, &(TimeRules){0}, &reading->record->time) == TIME_PARSED &&
           decoder_check_time(reading->decoder, reading->record->time, written);
}

static bool supply_missing_time(StoryContext *reading)
{
    Decoder *decoder = reading->decoder;
    const Rules *rules = decoder->rules;
    Record *record = reading->record;
    if (reading->time.found)
        return true;
    if (reading->time.stand_in.length && slice_equal(record->title, slice_of("[Removed]")))
        return decoder_refuse(decoder, REJECT_TIME,
                              "NewsAPI's stand-in for a removed story, which has no time or text");
    if (!rules->has_default_time && take_polled_time(reading))
        return true;
    bool needs_none =
        is_withdrawal(reading) && (decoder->event.key.length || identity_is_timeless(decoder));
    if (!rules->has_default_time && !needs_none)
        return refuse_missing_time(reading);
    bool fixed = rules->has_default_time && !rules->default_is_now;
    record->time = fixed ? rules->default_time : g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    return decoder_check_time(decoder, record->time, slice_of("--default-time"));
}

/* In a tweet, and in the posts of sites that copy its form, `source` names the app that sent it. */
static bool source_is_app(Decoder *decoder, const JsonNode *object)
{
    const JsonNode *field = decoder->fields.nodes[ROLE_SOURCE];
    if (!field || !slice_equal(field->key, slice_of("source")) ||
        decoder->rules->paths[ROLE_SOURCE])
        return false;
    /* An article may come with its counts of retweets, but a tweet has no title. */
    bool is_tweet = (decoder->fields.traits & NAME_TWEET) &&
                    (!decoder->fields.nodes[ROLE_TITLE] || field_named(object, "id_str"));
    return is_tweet || slice_equal(field->text, slice_of("TweetDeck")) ||
           slice_starts_with(field->text, slice_of("<a href=")) ||
           slice_starts_with(field->text, slice_of("Twitter for ")) ||
           slice_starts_with(field->text, slice_of("Twitter Web "));
}

/* Corrects the choices that a field's name alone gets wrong. */
static void review_fields(Decoder *decoder, const JsonNode *object)
{
    Fields *fields = &decoder->fields;
    const Rules *rules = decoder->rules;
    if (source_is_app(decoder, object))
        fields_pass_over(fields, ROLE_SOURCE, object, rules, &decoder->names);
    /* feedparser gives a source's address before its name. */
    const JsonNode *source = fields->nodes[ROLE_SOURCE];
    if (source && source->size > 1 && field_named(source, "href") &&
        field_text(source, "title").length && !rules->paths[ROLE_SOURCE])
        fields_replace(fields, ROLE_SOURCE, field_named(source, "title"));
    /* A server's report of an error has a time and a `message` too. */
    if (fields->last_text && !(fields->present & ROLES_OF_TEXT) && !rules->paths[ROLE_BODY] &&
        !field_named(object, "error") && !field_named(object, "status"))
        fields_replace(fields, ROLE_BODY, fields->last_text);
}

bool story_read(Decoder *decoder, const JsonNode *object, uint8_t flags, Record *record)
{
    StoryContext reading = {.decoder = decoder, .object = object, .record = record};
    Fields *fields = &decoder->fields;
    decoder->object = object;
    if (holds_columns(fields))
        return decoder_refuse(decoder, REJECT_SHAPE,
                              "its fields are whole columns; save an object for each story");
    review_fields(decoder, object);
    *record = (Record){
        .version.flags = flags | decoder->flags | decoder->rules->flags |
                         (fields->withdrawn ? RECORD_WITHDRAWN : 0),
        .url =
            decoder->event.url.length ? decoder->event.url : decoder_role_text(decoder, ROLE_URL),
    };
    texts_read(decoder, object, record);
    if (!story_time_read(decoder, object, record, &reading.time) && !take_polled_time(&reading))
        return false;
    if (!check_deleted_row(&reading) || !supply_missing_time(&reading) || !check_text(&reading) ||
        !read_labels(&reading) || !identity_read(decoder, object, reading.time.found, record))
        return false;
    record->frame = frame_build(object, record, decoder->joined ? fields : NULL, &decoder->frame);
    return true;
}

bool story_emit(Decoder *decoder, const JsonNode *object, uint8_t flags, Slice raw, Record *record)
{
    bool accepted = story_read(decoder, object, flags, record);
    if (accepted)
        decoder->sink->accept(decoder->sink->context, record, raw);
    else
        decoder_reject(decoder, raw);
    return accepted;
}
