/* What the rules remember of one watch. It is saved together with the alerts (alert_log.h), so the
 * recent stories can be tested again at any time, and raise only what they have not raised yet. */
#pragma once

#include "window/alert/rule.h"

typedef struct {
    /* A hash of the watch's query, filter and rules. A memory is of no use for any other. */
    int64_t definition;
    Episode episode;
    /* As seen_stories_to_json gives it, or NULL. It is never changed, so threads may share it. */
    json_t *seen;
} AlertMemory;

void alert_memory_clear(AlertMemory *memory);

int64_t alert_memory_definition(const Query *query, const Query *where, unsigned rules);

/* Returns a new object. */
json_t *alert_memory_to_json(const AlertMemory *memory);

/* Replaces the episode and the stories of `memory`, and returns true, if `object` is a memory of
 * the same definition. It may be NULL. */
bool alert_memory_from_json(AlertMemory *memory, json_t *object);

/* Returns the least that is known of an episode from one of its alerts. */
Episode episode_of_alert(const Alert *alert);
