#include "window/alert/alert_log.h"

#include "index/store/side_file.h"
#include "index/time/parse.h"
#include "window/alert/alerting.h"
#include "window/saved_array.h"

#define LOG_FILE "alerts"

/* The file is an array of alerts. Since format 2, an object with this one member ends it. */
#define MEMORIES_KEY "memories"

static char *copy_string(const json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

static int64_t get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static bool get_time(const json_t *object, const char *key, int64_t *time)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && time_parse(slice_of(text), &(TimeRules){0}, time) == TIME_PARSED;
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_string_value(json_object_get(object, key)), text) == 0;
}

/* An alert of format 1 is a spike that fired at some time in its hour, and has no other cause. */
static void read_cause(const json_t *object, Alert *alert)
{
    for (AlertKind kind = ALERT_SPIKE; kind <= ALERT_STORY; kind++)
        if (has_text(object, "kind", alert_kind_name(kind)))
            alert->kind = kind;
    for (Escalation each = ESCALATION_GREW; each <= ESCALATION_TURNED; each++)
        if (has_text(object, "escalation", alert_escalation_name(each)))
            alert->escalation = each;
    if (!get_time(object, "fired_at", &alert->fired_at))
        alert->fired_at = CLAMP(alert->id, alert->time, alert->time + HOUR_MS - 1);
    const json_t *negative = json_object_get(object, "negative");
    alert->tally.tone.negative =
        json_is_integer(negative) ? json_integer_value(negative) : NEGATIVE_UNKNOWN;
    alert->expected_negative = json_number_value(json_object_get(object, "expected_negative"));
}

static Alert *alert_from_json(const json_t *object)
{
    g_autoptr(Alert) alert = alert_new();
    alert->id = get_integer(object, "id");
    alert->watch = copy_string(object, "watch");
    alert->query = copy_string(object, "query");
    alert->where = copy_string(object, "where");
    alert->notify = destinations_from_json(json_object_get(object, "notify"));
    alert->hours = (int)get_integer(object, "hours");
    alert->tally.hits = get_integer(object, "hits");
    alert->tally.total = get_integer(object, "total");
    alert->tally.tone.sum = get_integer(object, "tone_sum");
    alert->tally.tone.scored = get_integer(object, "judged");
    alert->expected = json_number_value(json_object_get(object, "expected"));
    alert->surprise = json_number_value(json_object_get(object, "surprise"));
    alert->sources = (int)get_integer(object, "sources");
    const json_t *stories = json_object_get(object, "stories");
    for (size_t i = 0; i < MIN(json_array_size(stories), LIMIT_ALERT_BATCH); i++) {
        const json_t *entry = json_array_get(stories, i);
        AlertStory *story = &alert->stories[alert->story_count++];
        *story = (AlertStory){0, copy_string(entry, "title"), copy_string(entry, "source"),
                              copy_string(entry, "url")};
        if (!get_time(entry, "time", &story->time) || !story->title || !story->source ||
            !story->url)
            return NULL;
    }
    bool complete =
        alert->id > 0 && alert->watch && alert->query && get_time(object, "time", &alert->time);
    read_cause(object, alert);
    return complete ? g_steal_pointer(&alert) : NULL;
}

GPtrArray *alert_log_read_all(const char *directory, json_t **memories)
{
    GPtrArray *alerts = alert_array_new();
    g_autoptr(GError) error = NULL;
    json_auto_t *list = saved_array_read(directory, LOG_FILE, &error);
    if (!list)
        g_warning("past alerts are not shown: %s", error->message);
    for (size_t i = 0; i < json_array_size(list); i++) {
        Alert *alert = alert_from_json(json_array_get(list, i));
        if (alert)
            g_ptr_array_add(alerts, alert);
    }
    json_t *saved = json_object_get(json_array_get(list, json_array_size(list) - 1), MEMORIES_KEY);
    *memories = json_is_object(saved) ? json_incref(saved) : NULL;
    return alerts;
}

GPtrArray *alert_log_read(const char *directory)
{
    json_auto_t *memories = NULL;
    return alert_log_read_all(directory, &memories);
}

uint64_t alert_log_stamp(const char *directory)
{
    return side_file_stamp(directory, LOG_FILE);
}

void alert_log_write(const char *directory, const GPtrArray *alerts, json_t *memories)
{
    json_auto_t *list = json_array();
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        json_t *object = alert_to_json(alert, NULL);
        json_object_set_new(object, "tone_sum", json_integer(alert->tally.tone.sum));
        json_object_set_new(object, "judged", json_integer(alert->tally.tone.scored));
        json_object_set_new(object, "notify", destinations_to_json(alert->notify));
        json_array_append_new(list, object);
    }
    json_array_append_new(list, json_pack("{sO}", MEMORIES_KEY, memories));
    g_autoptr(GError) error = NULL;
    if (!saved_array_write(directory, LOG_FILE, list, &error))
        g_warning("cannot save the alerts: %s", error->message);
}
