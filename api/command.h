/* A command is declared once. The command line, the HTTP API and their documentation derive from
 * the declaration, and all of them reach the one handler. */
#pragma once

#include "api/arguments.h"
#include "sink/render/rows.h"

typedef struct Monitor Monitor;

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_REJECTED = 3, /* done, with records rejected */
} ExitStatus;

/* One use of a command. The handler borrows all of it. */
typedef struct {
    const Arguments *arguments;
    Monitor *monitor; /* NULL for ACCESS_NONE */
    Rows *rows;       /* the result, and notes beside it */
    int input;        /* standard input, or the request's body */
    gint64 deadline;  /* monotonic microseconds by which a query must end; 0 for never */
    bool rejected;    /* the handler sets it to ask for EXIT_REJECTED */
} Call;

typedef enum {
    ACCESS_NONE,   /* the handler always runs in the user's process, and is given no monitor */
    ACCESS_READ,   /* it reads a data directory, which must exist */
    ACCESS_WRITE,  /* it changes a data directory, which must exist */
    ACCESS_CREATE, /* it changes a data directory, which is made if need be */
} CommandAccess;

typedef enum {
    COMMAND_PRIVATE = 1 << 0,   /* it touches the file system, so it is not offered over TCP */
    COMMAND_HTTP_ONLY = 1 << 1, /* it is no command of the command line */
    COMMAND_INPUT = 1 << 2,     /* it reads Call.input */
} CommandFlags;

typedef struct {
    const char *line; /* what follows `tidings ` */
    const char *meaning;
} Example;

typedef struct Command {
    const char *name;               /* one word or two: "ratio", "watch add" */
    const char *summary;            /* a phrase with a capital and no full stop */
    const char *description;        /* sentences, or NULL */
    const Parameter *const *groups; /* ends with NULL; see command_parameters for what is added */
    const RowColumn *columns;       /* all that it may print, ending with {0}; or NULL */
    const Example *examples;        /* ends with {0} */
    CommandAccess access;
    unsigned flags;   /* CommandFlags */
    RowFormat format; /* what it prints unless --format says otherwise */
    /* It may run on any thread, beside other calls. */
    bool (*handler)(Call *call, GError **error);
} Command;

#define PARAMETER_GROUPS(...) ((const Parameter *const[]){__VA_ARGS__, NULL})
#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {0}})

/* The command's own parameters, then those that it shares: --config for all, --format if it has
 * columns, and --data, --server and --token unless its access is ACCESS_NONE. Of const Parameter.
 */
GPtrArray *command_parameters(const Command *command);

/* The exit status that an error stands for. */
ExitStatus command_failure_status(const GError *error);
