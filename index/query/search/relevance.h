/* Ranks hits by BM25, in two rounds: bm25_statistics.h measures all live stories, and then the hits
 * of each segment are scored. */
#pragma once

#include "index/query/match/segment_selection.h"

typedef struct {
    double score;
    int64_t time;
    uint32_t part;
    uint32_t story;
} RankedHit;

/* Returns a new array of RankedHit: the best `wanted` hits, or all of them if that is 0. The best
 * come first, and among equal scores the newest. Returns NULL if the evaluation has failed. */
GArray *relevance_rank(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       uint64_t wanted);
