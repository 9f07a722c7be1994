/* The `every` rule: it reports each hit once, in batches, and leaves out copies (docs/alerts.md).
 * Live alerts and `spikes` both use it. */
#pragma once

#include "window/alert/subject.h"

/* The recent stories and titles that the rule has met. Zero it to begin. Stories may arrive in any
 * order, so the time of the last would not do. */
typedef struct {
    GHashTable *keys; /* a set of SeenKey, or NULL if there is none */
    /* Keys up to this time were dropped to stay within LIMIT_SEEN_KEYS, so no story up to it counts
     * as new. It is 0 if none was. */
    int64_t forgotten_until;
} SeenStories;

void seen_stories_clear(SeenStories *seen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeenStories, seen_stories_clear)

/* Returns a new value without the keys from before the time `since`. */
json_t *seen_stories_to_json(const SeenStories *seen, int64_t since);
SeenStories seen_stories_from_json(const json_t *object);

/* Adds the hits in `range` to `seen`, and adds alerts for those that are new and not from before
 * `reported_from`. A live scan makes one batch of them, and one of the past makes as many as
 * LIMIT_BATCH_INTERVAL_MS would have. */
bool new_stories_find(const AlertSubject *subject, TimeRange range, int64_t reported_from,
                      SeenStories *seen, GPtrArray *alerts, GError **error);
