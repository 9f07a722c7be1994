/* Finds the boundaries of records in JSON text without parsing it, so that an array of any size can
 * be streamed, and a broken record does not take its neighbours with it.
 *
 * The splitter steps into arrays. It also steps into an object that is too large to parse, if that
 * object wraps a list of records. It skips commas, byte-order marks, // comments and code fences
 * between records. */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* The state of a scan within one value, from which it can resume when more text arrives. */
typedef struct {
    uint64_t depth;
    uint64_t objects; /* a bit for each open bracket, innermost lowest: whether it is a brace */
    char previous;    /* the last byte that was not white space */
    bool line_start;
    bool in_string;
    bool escaped;
} ValueScan;

/* A zeroed Splitter is ready for use. */
typedef struct {
    bool eager;        /* step into an outermost wrapper even if it is small enough to parse */
    unsigned depth;    /* the containers stepped into and not yet left */
    uint64_t wrappers; /* a bit for each of them, innermost lowest: whether it is an object */
    bool skipping;     /* skipping the remainder of a value that was too long to keep */
    ValueScan skipped;
} Splitter;

typedef struct {
    Slice text;
    bool complete; /* the text is an object whose brackets match */
    bool cut;      /* the text is only the first LIMIT_KEPT_BYTES or so of the value */
} SplitItem;

/* Takes the next record off the front of `rest`. `last` says that no more text will follow. Returns
 * false if `rest` holds no further record. Unless `last` is set, append more text to what is left
 * of `rest` and call again. */
bool splitter_next(Splitter *splitter, Slice *rest, bool last, SplitItem *item);

/* Whether a text that begins with `head` has one record on each line. If so, line ends are safer
 * boundaries than brackets. */
bool split_by_lines(Slice head);
