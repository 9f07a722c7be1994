/* A command is declared once. The command line, the HTTP API and their documentation derive from
 * the declaration, and all of them reach the one handler. */
#pragma once

#include "api/command/arguments.h"
#include "consumer/replay/replay.h"
#include "sink/render/rows.h"

#include <stdatomic.h>

#define DEFAULT_DATA_DIRECTORY "tidings-data"

/* The values of --format: those of RowFormat in their order, and CSV for Excel. A command that
 * declares the option itself may add one, as another name for what it prints by default. */
#define ROW_FORMATS "table|json|csv|tsv|excel"

typedef struct Monitor Monitor;

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_REJECTED = 3, /* done, with records rejected */
} ExitStatus;

/* The parameter in which an error lies, and for a query the place in it. */
typedef struct {
    const char *parameter; /* or NULL */
    const char *text;      /* the query, or NULL if there is no column */
    size_t column;
} ArgumentFault;

/* One use of a command. The handler borrows all of it. */
typedef struct {
    const Arguments *arguments;
    Monitor *monitor;           /* NULL if it runs without one */
    Rows *rows;                 /* the result, and notes beside it */
    const ReplayInputs *inputs; /* with COMMAND_INPUT: the user's files, or the request's body */
    gint64 deadline;            /* monotonic microseconds by which a query must end; 0 for never */
    const atomic_bool *cancelled; /* set once nobody waits for the result; or NULL */
    bool rejected;                /* the handler sets it to ask for EXIT_REJECTED */
    ArgumentFault fault;          /* the handler may set it when it fails */
} Call;

typedef enum {
    ACCESS_NONE,   /* the handler always runs in the user's process, and is given no monitor */
    ACCESS_READ,   /* it reads a data directory */
    ACCESS_WRITE,  /* it changes a data directory, which must exist */
    ACCESS_CREATE, /* it changes a data directory, which is made if need be */
} CommandAccess;

typedef enum {
    COMMAND_PRIVATE = 1 << 0,   /* it touches the file system, so it is not offered over TCP */
    COMMAND_HTTP_ONLY = 1 << 1, /* it is no command of the command line */
    COMMAND_INPUT = 1 << 2,     /* it reads the files of its parameter `file`, or standard input */
    COMMAND_MORE_COLUMNS = 1 << 3, /* its rows may have keys that the user or the records name */
    COMMAND_BULK = 1 << 4,         /* its reply may take far longer than a query's */
    COMMAND_ENDLESS = 1 << 5,      /* its reply lasts as long as the reader does */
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
    /* NULL, or whether these arguments make it run as if its access were ACCESS_NONE. */
    bool (*is_local)(const Arguments *arguments);
    /* It may run on any thread, beside other calls. */
    bool (*handler)(Call *call, GError **error);
} Command;

#define PARAMETER_GROUPS(...) ((const Parameter *const[]){__VA_ARGS__, NULL})
#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {0}})

/* A new array of const Parameter: the command's own, then those that it shares with others. */
GPtrArray *command_parameters(const Command *command);

/* Whether the parameter is one that command_parameters adds. */
bool command_shares(const Parameter *parameter);

/* The command of that name in a list that ends with NULL; or NULL. */
const Command *command_find(const Command *const *commands, const char *name);

/* The style that --format, --color and --width ask for. */
RowStyle command_style(const Arguments *arguments);

/* Runs the handler, and ends its rows if it succeeds. */
bool call_run(Call *call, GError **error);

/* A handler calls this after it has changed stories or watches. If the watches or Redis cannot
 * follow at once, the call gets a note and does not fail. See monitor_publish. */
void call_publish(const Call *call);

/* The exit status of a call that has ended. `error` is NULL after success. */
ExitStatus call_status(const Call *call, const GError *error);

/* A new message for a terminal. A fault in a query is shown under its column. */
char *call_describe_failure(const Call *call, const GError *error);
