/* BM25. Each word or phrase that a query asks for is one of its terms. Their rarity and the usual
 * length of a story come from all live stories, so a score does not depend on its segment. */
#pragma once

#include "index/query/match/segment_selection.h"

typedef struct {
    double score;
    int64_t time;
    uint32_t part;
    uint32_t story;
} RankedHit;

/* A new array of Ranked: the best `wanted` hits, or all of them for 0, best first and among equals
 * newest first. It means nothing if the evaluation has failed. */
GArray *relevance_rank(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       uint64_t wanted);
