/* An alert describes a spike in the mentions of a query (docs/alerts.md). It is reference-counted,
 * and immutable once shared. */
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

typedef struct {
    /* When it was raised, in milliseconds since 1970, adjusted so that ids increase strictly. It is
     * 0 for a past spike from spikes_find. */
    int64_t id;
    int64_t time; /* the start of the hour in which it fired */
    char *watch;  /* the watch's name; NULL for a past spike */
    char *query;
    char *where; /* or NULL */
    int hours;   /* the length of the window that ends with that hour: 1, 6 or 24 */
    Tally tally; /* the hits, total and tone in the window */
    double expected;
    double surprise; /* -log10 of the binomial p */
    int sources;
    AlertStory stories[LIMIT_ALERT_STORIES];
    size_t story_count;
} Alert;

/* Returns a zeroed alert with one reference. The alert owns the strings that are put into it. */
Alert *alert_new(void);
Alert *alert_ref(Alert *alert);
void alert_unref(Alert *alert);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Alert, alert_unref)

/* A new empty array that owns a reference to each Alert put into it. */
GPtrArray *alert_array_new(void);

/* The one public form of an alert, for Redis, the webhook and the API: id, time, watch, query,
 * where, hours, hits, total, expected, surprise, tone, sources, and stories (time, title, source,
 * url). Times are in `zone`, which may be NULL for UTC. Dump it with ALERT_JSON_FLAGS. */
json_t *alert_to_json(const Alert *alert, GTimeZone *zone);
#define ALERT_JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(6))
