/* The handler for g_message, g_warning and GLib's other logging calls. It writes each message as
 * one line on standard error, with control characters made visible. g_info and g_debug show only
 * when verbose. Messages that differ only in their digits count as one kind, and each kind is
 * rate-limited, so callers need no limiter of their own. */
#pragma once

#include <stdbool.h>

/* Installs the handler. The command line calls this before it runs any command. */
void log_install(bool verbose);

/* Begins each line with the time, as suits a process that runs for long. */
void log_show_times(void);

/* Shows `line` as the progress line at the foot of the terminal, replacing the previous one. An
 * empty `line` erases it. Messages scroll above it. Does nothing unless standard error is a
 * terminal. */
void log_progress(const char *line);

/* Writes "tidings: TEXT" without rate limiting, and keeps its line breaks. It is for a command's
 * own notes and its final error. */
void log_say(const char *text);
