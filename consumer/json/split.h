/* Finds the records in JSON text without parsing it, so that an array of any size streams and a
 * broken record costs only itself.
 *
 * It steps into arrays, and into an object that is too large to parse if that wraps a list of
 * records. Commas, byte-order marks, // comments and code fences between records are passed over.
 */
#pragma once

#include "base/slice.h"

#include <stdint.h>

/* How far a scan has come within one value. */
typedef struct {
    uint64_t depth;
    uint64_t objects; /* a bit for each open bracket, innermost lowest: whether it is a brace */
    char previous;    /* the last byte that was not white space */
    bool line_start;
    bool in_string;
    bool escaped;
} ValueScan;

/* Zero it to begin. */
typedef struct {
    bool eager;        /* step into an outermost wrapper of any size */
    unsigned depth;    /* the containers stepped into and not yet left */
    uint64_t wrappers; /* a bit for each of them, innermost lowest: whether it is an object */
    bool skipping;     /* passing the rest of a value that was too long to keep */
    ValueScan skipped;
} Splitter;

typedef struct {
    Slice text;
    bool whole; /* an object whose brackets match */
    bool cut;   /* only the first LIMIT_KEPT_BYTES or so */
} SplitItem;

/* Takes the next record off `rest`. False if there is none: call again with what is left of `rest`
 * and more, unless it is the `last` of the text. */
bool splitter_next(Splitter *splitter, Slice *rest, bool last, SplitItem *item);

/* Whether text that starts so has one record a line. Lines are then the safer boundary. */
bool split_by_lines(Slice head);
