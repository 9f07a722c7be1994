/* One input of a command. From this come the flag `--NAME`, the variable TIDINGS_NAME, the key NAME
 * of a configuration file, the URL parameter NAME, and their documentation. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PARAMETER_TEXT,
    PARAMETER_PATH,     /* text that names a file or directory */
    PARAMETER_FLAG,     /* takes no value on the command line; true or false elsewhere */
    PARAMETER_CHOICE,   /* one of the words in `placeholder`, which | separates */
    PARAMETER_INTEGER,  /* `minimum` to `maximum` */
    PARAMETER_DURATION, /* 250ms, 30s, 10m, 24h, 7d or 2w */
    PARAMETER_SIZE,     /* bytes: 4096, 64K, 512MB or 2GiB, all in powers of 1024 */
} ParameterType;

typedef enum {
    PARAMETER_REPEATED = 1 << 0,
    PARAMETER_REQUIRED = 1 << 1,
    PARAMETER_POSITIONAL = 1 << 2, /* a bare argument; never read from a variable or a file */
    PARAMETER_SECRET = 1 << 3,     /* never echoed */
    PARAMETER_LOCAL = 1 << 4,      /* it sets up this process, so it is no part of a request */
    PARAMETER_EXPLICIT = 1 << 5,   /* too drastic to be read from a variable or a file */
    PARAMETER_DISPLAY = 1 << 6,    /* about a terminal, so the HTTP API does not document it */
    PARAMETER_IGNORED = 1 << 7,    /* accepted, but of no effect on this command */
} ParameterFlags;

/* A group of parameters is an array that ends with {0}. */
typedef struct {
    const char *name;
    ParameterType type;
    unsigned flags;          /* ParameterFlags */
    const char *placeholder; /* what --help calls the value */
    const char *help;        /* a phrase with a capital and no full stop */
    const char *fallback;    /* the default, as a user would type it; or NULL */
    const char *yields_to;   /* an option that, when typed, overrides this one's variable or key */
    const char *unless;      /* options, between bars, that each make it optional; or NULL */
    char letter;             /* the short flag, or 0 */
    int64_t minimum;         /* of an integer, a duration or a size */
    int64_t maximum;         /* likewise; 0 for no bound */
} Parameter;

/* Reads a flag (0 or 1), an integer, a duration (milliseconds) or a size (bytes), and checks a
 * value of any other type. Fails with ERROR_USAGE, saying what is expected. */
bool parameter_parse(const Parameter *parameter, const char *text, int64_t *value, GError **error);

/* Sets the members that every parameter has. A declaration may name further members after it. */
#define PARAMETER(name_, type_, placeholder_, help_)                                               \
    .name = (name_), .type = PARAMETER_##type_, .placeholder = (placeholder_), .help = (help_)
