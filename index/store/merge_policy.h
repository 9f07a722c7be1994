/* Chooses which of one month's segments to merge. */
#pragma once

#include "index/store/catalog.h"

typedef enum {
    /* Size-tiered merges join segments of about one size once there are enough of them. Waiting for
     * more means less rewriting, but more segments for a query to visit. */
    MERGE_BULK,    /* waits for 32, which a backfill of a few hundred megabytes never reaches */
    MERGE_TIERS,   /* waits for 8; for live input */
    MERGE_CROWDED, /* waits for 2; for a store that has too many segments */

    MERGE_UNWRITTEN, /* before a flush: the window's small segments */
    MERGE_QUIET,     /* of a month that gets no more stories: all that is worth the writing */
    MERGE_FULL,      /* all that fit together, and any that holds dropped stories */
} MergeMode;

typedef struct {
    const Part *part;
    size_t bytes;
    uint32_t forms;
    uint32_t stories;
    uint32_t dropped;
    bool written;
} MergeCandidate;

typedef struct {
    size_t first;
    size_t count; /* 0 if there is nothing to do */
    bool overdue; /* segments pile up faster than they are merged */
} MergeChoice;

/* Reorders `candidates`, and chooses a run of them with at most `bytes` in all. */
MergeChoice merge_policy_choose(MergeMode mode, MergeCandidate *candidates, size_t count,
                                size_t bytes);
