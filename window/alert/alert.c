#include "window/alert/alert.h"

#include <stdatomic.h>

typedef struct {
    Alert alert;
    atomic_uint references;
} CountedAlert;

void alert_story_clear(AlertStory *story)
{
    g_free(story->title);
    g_free(story->source);
    g_free(story->url);
}

Alert *alert_new(void)
{
    CountedAlert *counted = g_new0(CountedAlert, 1);
    atomic_init(&counted->references, 1);
    return &counted->alert;
}

Alert *alert_ref(Alert *alert)
{
    atomic_fetch_add(&((CountedAlert *)alert)->references, 1);
    return alert;
}

void alert_unref(Alert *alert)
{
    if (atomic_fetch_sub(&((CountedAlert *)alert)->references, 1) > 1)
        return;
    for (size_t i = 0; i < alert->story_count; i++)
        alert_story_clear(&alert->stories[i]);
    g_free(alert->watch);
    g_free(alert->query);
    g_free(alert->where);
    g_strfreev(alert->notify);
    g_free(alert);
}

GPtrArray *alert_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)alert_unref);
}

static json_t *time_to_json(int64_t time, GTimeZone *zone)
{
    char text[CALENDAR_TEXT_SIZE];
    calendar_format(time, zone, text);
    return json_string(text);
}

const char *alert_kind_name(AlertKind kind)
{
    static const char *const names[] = {
        [ALERT_SPIKE] = "spike", [ALERT_TONE] = "tone", [ALERT_STORY] = "story"};
    return names[kind];
}

const char *alert_escalation_name(Escalation escalation)
{
    static const char *const names[] = {[ESCALATION_GREW] = "grew", [ESCALATION_TURNED] = "turned"};
    return names[escalation];
}

json_t *alert_to_json(const Alert *alert, GTimeZone *zone)
{
    json_t *stories = json_array();
    for (size_t i = 0; i < alert->story_count; i++) {
        const AlertStory *story = &alert->stories[i];
        json_array_append_new(
            stories, json_pack("{so ss ss ss}", "time", time_to_json(story->time, zone), "title",
                               story->title, "source", story->source, "url", story->url));
    }
    const ToneSum *sum = &alert->tally.tone;
    json_t *tone =
        sum->scored ? json_real((double)sum->sum / (double)sum->scored / TONE_SCALE) : json_null();
    json_t *object = json_pack(
        "{sI ss ss? so so ss? ss ss? si sI sI sf sf so sI sI sf si so}", "id",
        (json_int_t)alert->id, "kind", alert_kind_name(alert->kind), "escalation",
        alert_escalation_name(alert->escalation), "time", time_to_json(alert->time, zone),
        "fired_at", time_to_json(alert->fired_at, zone), "watch", alert->watch, "query",
        alert->query, "where", alert->where, "hours", alert->hours, "hits",
        (json_int_t)alert->tally.hits, "total", (json_int_t)alert->tally.total, "expected",
        alert->expected, "surprise", alert->surprise, "tone", tone, "scored",
        (json_int_t)sum->scored, "negative", (json_int_t)sum->negative, "expected_negative",
        alert->expected_negative, "sources", alert->sources, "stories", stories);
    static const char *const tested[] = {"total", "expected", "surprise", "expected_negative"};
    for (size_t i = 0; alert->kind == ALERT_STORY && i < G_N_ELEMENTS(tested); i++)
        json_object_set_new(object, tested[i], json_null());
    if (sum->negative == NEGATIVE_UNKNOWN) {
        json_object_set_new(object, "negative", json_null());
        json_object_set_new(object, "expected_negative", json_null());
    }
    return object;
}
