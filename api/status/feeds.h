/* The polled feeds, as `health` and the metrics show them. */
#pragma once

#include "consumer/poll/status.h"
#include "sink/metrics.h"

#include <jansson.h>

/* Returns a new array with an object for each feed. */
json_t *feeds_to_json(const PollStatus *status, GTimeZone *zone);

/* Appends one sentence to `problems` if any feed is failing. */
void feeds_add_problem(const PollStatus *status, json_t *problems);

/* Writes nothing if no feed is polled. */
void feeds_write_metrics(const PollStatus *status, Metrics *metrics);
