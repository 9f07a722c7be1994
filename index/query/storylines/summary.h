/* Turns clustered hits into storylines: it ranks them, and finds their ids, titles and tone. */
#pragma once

#include "index/query/storylines.h"
#include "index/query/storylines/clustering.h"

typedef struct {
    const Snapshot *snapshot;
    const Query *query;
    const ListedHit *hits; /* oldest first */
    uint32_t count;
    const uint32_t *document_of; /* for each hit */
    const Placement *placements; /* for each document */
} GroupedHits;

/* Returns the answer of storylines_find, which is incomplete if the evaluation has failed. */
GArray *summary_make(const GroupedHits *grouped, const StorylineOptions *options,
                     QueryContext *context);
