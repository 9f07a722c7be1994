#include "consumer/record/jetstream.h"

#include "consumer/record/story.h"
#include "index/time/calendar.h"
#include "index/time/stand_in.h"

/* Gives `role` to `field`, unless --field names another. */
static void assign(Decoder *decoder, Role role, const JsonNode *field)
{
    if (!decoder->rules->paths[role])
        fields_replace(&decoder->fields, role, field_value(field, &decoder->names) ? field : NULL);
}

/* The author's device sets `createdAt`, and some set nonsense. The time at which Jetstream saw the
 * post then takes its place. */
static const JsonNode *time_of(Decoder *decoder, const JsonNode *created, const JsonNode *seen)
{
    int64_t created_time = 0;
    int64_t seen_time = 0;
    const TimeRules *rules = &decoder->time_rules;
    if (time_parse(decoder_text(decoder, created), rules, &created_time) != TIME_PARSED ||
        time_may_be_stand_in(created_time))
        return seen;
    bool is_ahead = time_parse(seen->text, rules, &seen_time) == TIME_PARSED &&
                    created_time > seen_time + HOUR_MS;
    return is_ahead ? seen : created;
}

/* A post that shares a link often has its headline only in the link's card. */
static void add_link_card(Decoder *decoder, const JsonNode *event)
{
    static const char *const paths[] = {
        "commit.record.embed.external.title",
        "commit.record.embed.external.description",
        "commit.record.embed.media.external.title",
        "commit.record.embed.media.external.description",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(paths) && !decoder->rules->paths[ROLE_BODY]; i++)
        fields_add_text(&decoder->fields, field_at(event, paths[i], NULL));
}

bool jetstream_open(Decoder *decoder, const JsonNode *event, Slice raw)
{
    const JsonNode *author = field_named(event, "did");
    const JsonNode *seen = field_named(event, "time_us");
    const JsonNode *commit = field_named(event, "commit");
    if (!author || !seen || !(commit || field_named(event, "kind")))
        return false;
    Slice collection = field_text(commit, "collection");
    Slice post = field_text(commit, "rkey");
    if (!post.length ||
        (collection.length && !slice_equal(collection, slice_of("app.bsky.feed.post"))))
        return true;
    assign(decoder, ROLE_TIME, time_of(decoder, field_at(commit, "record.createdAt", NULL), seen));
    assign(decoder, ROLE_SOURCE, author);
    assign(decoder, ROLE_ID, field_named(commit, "rkey"));
    assign(decoder, ROLE_BODY, field_at(commit, "record.text", NULL));
    assign(decoder, ROLE_LANG, field_at(commit, "record.langs", NULL));
    assign(decoder, ROLE_UPDATED, seen);
    add_link_card(decoder, event);
    /* A post may be only a picture. */
    decoder->fields.present |= ROLE_BIT(ROLE_BODY);

    g_autofree char *url =
        g_strdup_printf("https://bsky.app/profile/%.*s/post/%.*s", (int)author->text.length,
                        author->text.data, (int)post.length, post.data);
    RecordEvent outer = decoder->event;
    decoder->event = (RecordEvent){.is_change = true, .key = slice_of(url), .url = slice_of(url)};
    bool deleted = slice_equal(field_text(commit, "operation"), slice_of("delete"));
    Record record;
    story_emit(decoder, event, deleted ? RECORD_WITHDRAWN : 0, raw, &record);
    decoder->event = outer;
    return true;
}
