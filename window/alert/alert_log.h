/* The recent alerts of a data directory, and what the rules remember of each watch. Both are kept
 * in DATA/state/alerts, so they change in one step. An alert is saved here before it is sent
 * anywhere, so a restart neither loses nor repeats it. */
#pragma once

#include "window/alert/alert.h"

/* Returns a new array of Alert, oldest first. If the file cannot be read, it logs a warning and
 * returns an empty array, since spikes_find can compute past alerts again. */
GPtrArray *alert_log_read(const char *directory);

/* Does the same, and sets `memories` to a new object that maps the names of watches to what
 * alert_memory_to_json gave, or to NULL if no such object has been saved. */
GPtrArray *alert_log_read_all(const char *directory, json_t **memories);

/* Returns a number that changes whenever the log does. */
uint64_t alert_log_stamp(const char *directory);

/* Replaces the log. A failure is only logged as a warning, so that the alerts are still sent. */
void alert_log_write(const char *directory, const GPtrArray *alerts, json_t *memories);
