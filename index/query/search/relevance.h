/* Ranks hits by BM25, in two rounds: bm25_statistics.h measures all live stories, and then the hits
 * of each segment are scored. */
#pragma once

#include "index/query/search/bm25_statistics.h"

typedef struct {
    double score;
    int64_t time;
    uint32_t part;
    uint32_t story;
} RankedHit;

/* The best comes first, and among equal scores the newest. It takes two RankedHits. */
int ranked_hit_compare(gconstpointer a, gconstpointer b);

/* Returns a new, sorted array of RankedHit: the best `wanted` hits, or all of them if that is 0.
 * Returns NULL if the evaluation has failed. */
GArray *relevance_rank(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const Bm25Statistics *statistics, uint64_t wanted);
