/* The recent alerts of a data directory, kept in DATA/state/alerts. They are saved before anyone
 * hears of them, so a restart repeats none. */
#pragma once

#include "window/alert/alert.h"

/* A new array of Alert, oldest first. Alerts can be worked out again, so a file that cannot be read
 * only earns a warning. */
GPtrArray *alert_log_read(const char *directory);

/* Changes whenever the log does. */
uint64_t alert_log_stamp(const char *directory);

/* Likewise a failure to write: the alerts still go out. */
void alert_log_write(const char *directory, const GPtrArray *alerts);
