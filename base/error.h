/* The one GError domain. A code decides the exit status and the HTTP status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TIDINGS_ERROR g_quark_from_static_string("tidings")

typedef enum {
    ERROR_FAILED,      /* the system or a service failed */
    ERROR_USAGE,       /* a wrong option or query, or one past a limit */
    ERROR_NOT_FOUND,   /* no such watch, file or directory */
    ERROR_CONFLICT,    /* a name is taken, or is still in use */
    ERROR_RECORD,      /* a record cannot be understood */
    ERROR_DAMAGED,     /* a stored file is damaged; the message names it */
    ERROR_DISK_FULL,   /* no space is left */
    ERROR_FENCED,      /* another writer has taken the data directory */
    ERROR_UNAVAILABLE, /* not now: starting, stopping, overloaded or out of time */
} ErrorCode;

/* Sets an error and evaluates to false, so that a function can `return FAIL(...)`. */
#define FAIL(error, code, ...) (g_set_error(error, TIDINGS_ERROR, code, __VA_ARGS__), false)
