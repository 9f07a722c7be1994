/* An alert tells what a rule has found for a query (docs/alerts.md). It is reference-counted, and
 * immutable once shared. */
#pragma once

#include "index/query/tally.h"
#include "window/alert/limits.h"

#include <jansson.h>

typedef struct {
    int64_t time;
    char *title; /* plain text; the start of the body if the story has no title */
    char *source;
    char *url;
} AlertStory;

void alert_story_clear(AlertStory *story);

typedef enum {
    ALERT_SPIKE,
    ALERT_TONE,
    ALERT_STORY, /* a batch of new stories, from the `every` rule */
} AlertKind;

/* Why a watch fired again before it had had a quiet day. */
typedef enum {
    ESCALATION_NONE,
    ESCALATION_GREW,
    ESCALATION_TURNED, /* its tone turned negative */
} Escalation;

/* Stands for Alert.tally.tone.negative in an alert of format 1. */
#define NEGATIVE_UNKNOWN (-1)

typedef struct {
    /* When it was raised, in milliseconds since 1970, adjusted so that ids increase strictly. It is
     * 0 for a past alert from spikes_find. */
    int64_t id;
    AlertKind kind;
    Escalation escalation;
    int64_t fired_at; /* the time of the story that set it off */
    int64_t time;     /* the start of the hour of `fired_at` */
    char *watch;      /* the watch's name; NULL for a past alert */
    char *query;
    char *where;   /* or NULL */
    char **notify; /* as the watch's Alerting had it when the alert was raised */
    /* The length of the window that ends with that hour. It is 1, 6 or 24, or for ALERT_STORY
     * whatever holds the batch. */
    int hours;
    /* The hits, total and tone in the window, up to `fired_at`. For ALERT_STORY the hits are the
     * batch, and the total, the expected counts and the surprise are unknown. */
    Tally tally;
    double expected;
    double expected_negative; /* how many of the scored hits would usually be negative */
    double surprise;          /* -log10 of the p of the test that it passed */
    int sources;
    /* Only ALERT_STORY has more than LIMIT_ALERT_STORIES. */
    AlertStory stories[LIMIT_ALERT_BATCH];
    size_t story_count;
} Alert;

/* Returns a zeroed alert with one reference. The alert owns the strings that are put into it. */
Alert *alert_new(void);
Alert *alert_ref(Alert *alert);
void alert_unref(Alert *alert);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Alert, alert_unref)

/* A new empty array that owns a reference to each Alert put into it. */
GPtrArray *alert_array_new(void);

/* The names that users see. An alert that is no escalation has NULL. */
const char *alert_kind_name(AlertKind kind);
const char *alert_escalation_name(Escalation escalation);

/* The one public form of an alert, for Redis, webhooks and the API, with the fields that
 * docs/alerts.md lists. Times are in `zone`, which may be NULL for UTC. Dump it with
 * ALERT_JSON_FLAGS. */
json_t *alert_to_json(const Alert *alert, GTimeZone *zone);
#define ALERT_JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(6))
