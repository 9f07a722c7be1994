/* Where g_message, g_warning and the rest go: standard error, one line each, with control
 * characters made visible. g_info and g_debug show only when verbose. Messages that differ only in
 * their digits count as one kind, and each kind is rate-limited, so callers need no limiter of
 * their own. */
#pragma once

#include <stdbool.h>

/* The command line calls this before any handler runs. */
void log_install(bool verbose);

/* Begins each line with the time, as suits a process that runs for long. */
void log_show_times(void);

/* Shows `line` at the foot of the terminal in place of the one before; empty erases it. Does
 * nothing if standard error is no terminal. Messages scroll above it. */
void log_progress(const char *line);

/* Writes "tidings: TEXT" whatever the rate limit says, keeping its line ends: for a command's own
 * notes and its last word. */
void log_say(const char *text);
