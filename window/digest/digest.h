/* How each watch fared in a range of time, against the weeks before (docs/webhooks.md). It is
 * computed from a snapshot, so it needs no running monitor. */
#pragma once

#include "index/query/storylines.h"
#include "window/alert/alert.h"
#include "window/watch/list.h"

typedef struct {
    QueryContext *query_context;
    const Snapshot *snapshot;
    Corpus corpus;
    const GPtrArray *watches; /* of Watch */
    const GPtrArray *alerts;  /* of Alert, oldest first */
    const char *where;        /* narrows every watch, and names none; or NULL */
    TimeRange range;          /* neither bound is open */
    size_t limit;             /* how many watches to return; 0 for all */
    size_t storylines;        /* how many to find for each */
} DigestRequest;

typedef struct {
    const Watch *watch;
    char *error; /* why the numbers or the storylines are missing, or NULL */
    bool is_counted;
    Tally tally; /* in the range */
    /* In the 28 days before it. The tone is zero if the range has none to compare with it. */
    Tally usual;
    double surprise;    /* -log10 of the chance of so many hits, at the usual share */
    GPtrArray *alerts;  /* the spike and tone alerts that fired in the range, oldest first */
    GArray *storylines; /* of Storyline, largest first; or NULL */
} DigestEntry;

/* Returns a new array of DigestEntry, which borrows from the request. Watches that failed come
 * first, then those with alerts, and then the most surprising. It fails if the query context runs
 * out of time or memory; any other failure is only its watch's. */
GArray *digest_make(const DigestRequest *request, GError **error);
