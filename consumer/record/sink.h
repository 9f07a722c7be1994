/* The callbacks that receive what a decoder finds. */
#pragma once

#include "index/record.h"

/* Records arrive in the order of the input. Records and slices are valid only during the call. */
typedef struct {
    /* `raw` is this record alone, as one JSON object or n-gram row. Decoding it again gives the
     * same record. */
    void (*accept)(void *context, const Record *record, Slice raw);
    /* `kind` is a static word for metrics, such as "json" or "time". `reason` is for people. */
    void (*reject)(void *context, Slice raw, const char *kind, const char *reason);
    void *context;
} RecordSink;
