/* The recent alerts of a data directory, kept in DATA/state/alerts. An alert is saved here before
 * it is sent anywhere, so a restart does not repeat it. */
#pragma once

#include "window/alert/alert.h"

/* Returns a new array of Alert, oldest first. If the file cannot be read, it logs a warning and
 * returns an empty array, since spikes_find can compute past alerts again. */
GPtrArray *alert_log_read(const char *directory);

/* Returns a number that changes whenever the log does. */
uint64_t alert_log_stamp(const char *directory);

/* Replaces the log. A failure is only logged as a warning, so that the alerts are still sent. */
void alert_log_write(const char *directory, const GPtrArray *alerts);
