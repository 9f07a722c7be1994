#include "sink/message/alert_message.h"

#include "window/alert/alert.h"

/* After this long, "the last hour" would mislead without the time at which it was meant. */
#define LATE_AFTER (10 * MINUTE_MS)

#define TEST_KIND "test"

static bool has_value(const json_t *alert, const char *key, const char *value)
{
    return g_strcmp0(member_text(alert, key), value) == 0;
}

static bool is_kind(const json_t *alert, AlertKind kind)
{
    return has_value(alert, "kind", alert_kind_name(kind));
}

const char *alert_label(const json_t *alert)
{
    bool grew = has_value(alert, "escalation", alert_escalation_name(ESCALATION_GREW));
    bool turned = has_value(alert, "escalation", alert_escalation_name(ESCALATION_TURNED));
    if (is_kind(alert, ALERT_TONE))
        return turned ? "Turn to negative tone" : grew ? "Growing negative tone" : "Negative tone";
    return turned ? "Spike turning negative" : grew ? "Growing spike" : "Spike";
}

void alert_append_finding(GString *text, const json_t *alert, const char *span)
{
    bool is_tone = is_kind(alert, ALERT_TONE);
    if (is_tone) {
        g_string_append_printf(text, "%lld negative of ", member_count(alert, "negative"));
        append_counted(text, member_count(alert, "scored"), "story", "stories");
    } else {
        append_counted(text, member_count(alert, "hits"), "mention", "mentions");
    }
    long long hours = member_count(alert, "hours");
    g_string_append_printf(text, " in %s", span);
    if (hours == 1 && *span)
        g_string_append(text, "hour");
    else
        append_counted(text, hours, "hour", "hours");
    g_string_append_printf(text, ", against %.1f expected",
                           member_number(alert, is_tone ? "expected_negative" : "expected"));
}

static void add_opening(ChatMessage *message, const json_t *alert)
{
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    if (is_kind(alert, ALERT_STORY)) {
        append_counted(before, member_count(alert, "hits"), "new story for ", "new stories for ");
    } else {
        g_string_printf(before, "%s in ", alert_label(alert));
        g_string_append(after, ": ");
        alert_append_finding(after, alert, "the last ");
        if (member_count(alert, "sources") > 1)
            g_string_append_printf(after, ", from %lld sources", member_count(alert, "sources"));
    }
    append_tone(after, ". Tone", member_number(alert, "tone"));
    g_string_append_c(after, '.');
    message_add(message, (MessageLine){LINE_TEXT, before->str, member_text(alert, "watch"), NULL,
                                       after->str});
}

static void add_story(ChatMessage *message, const json_t *story)
{
    const char *source = member_text(story, "source");
    g_autofree char *after = source && *source ? g_strconcat(" — ", source, NULL) : NULL;
    message_add(message, (MessageLine){.style = LINE_ITEM,
                                       .subject = member_text(story, "title"),
                                       .url = member_text(story, "url"),
                                       .after = after});
}

ChatMessage *alert_message(json_t *alert, int64_t now)
{
    ChatMessage *message = message_new(json_pack("{sO}", "alert", alert));
    if (has_value(alert, "kind", TEST_KIND))
        message_add(message, (MessageLine){.style = LINE_TEXT,
                                           .subject = "Test alert",
                                           .after = " from Tidings. This webhook works."});
    else
        add_opening(message, alert);
    const json_t *stories = json_object_get(alert, "stories");
    for (size_t i = 0; i < json_array_size(stories); i++)
        add_story(message, json_array_get(stories, i));
    long long unlisted = member_count(alert, "hits") - (long long)json_array_size(stories);
    if (is_kind(alert, ALERT_STORY) && json_array_size(stories) > 0 && unlisted > 0) {
        g_autofree char *note = g_strdup_printf("and %lld more", unlisted);
        message_add(message, (MessageLine){.style = LINE_ITEM, .before = note});
    }
    int64_t raised = member_count(alert, "id");
    if (now - raised > LATE_AFTER) {
        char time[CALENDAR_TEXT_SIZE];
        calendar_format(calendar_floor(raised, SECOND_MS), NULL, time);
        g_autofree char *note = g_strdup_printf("Delivered late: this was raised at %s.", time);
        message_add(message, (MessageLine){.style = LINE_TEXT, .before = note});
    }
    return message;
}

ChatMessage *alert_message_without_stories(json_t *alert, int64_t now)
{
    json_auto_t *bare = json_copy(alert);
    json_object_set_new(bare, "stories", json_array());
    ChatMessage *message = alert_message(bare, now);
    message_add(message, (MessageLine){.style = LINE_TEXT,
                                       .before = "This webhook refused the alert's stories. They "
                                                 "are on the dashboard."});
    return message;
}

json_t *alert_for_test(int64_t now)
{
    g_autoptr(Alert) alert = alert_new();
    *alert = (Alert){
        .id = now,
        .fired_at = now,
        .time = calendar_floor(now, HOUR_MS),
        .watch = g_strdup("test"),
        .query = g_strdup("test"),
        .hours = 1,
        .tally = {.hits = 1, .total = 1, .tone = {.scored = 1}},
        .sources = 1,
        .stories = {{now, g_strdup("A story's title is a link"), g_strdup("Its source"),
                     g_strdup("https://example.com/")}},
        .story_count = 1,
    };
    json_t *object = alert_to_json(alert, NULL);
    json_object_set_new(object, "kind", json_string(TEST_KIND));
    return object;
}
