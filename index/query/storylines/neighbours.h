/* An inverted index of clusters, which proposes those that may be similar to a vector. A search has
 * a bounded cost: it follows only the vector's heaviest terms, and reads only the postings that are
 * nearest in time. Large clusters have postings of their own, so small ones cannot hide them. */
#pragma once

#include "index/query/storylines/centroids.h"

enum {
    NEIGHBOURS_MAX = 6
};

typedef struct NeighbourIndex NeighbourIndex;

/* The index is in `arena`, and is valid until the clusters are updated. */
NeighbourIndex *neighbour_index_build(const Clusters *clusters, Arena *arena,
                                      QueryContext *context);

/* One thread's place in the index, and its scratch space. */
typedef struct NeighbourSearch NeighbourSearch;

NeighbourSearch *neighbour_search_new(const NeighbourIndex *index, Arena *arena);

/* Puts up to NEIGHBOURS_MAX clusters other than `own` into `found`, and returns how many. The time
 * of the search is that of `document`, which must not decrease from one call to the next. */
uint32_t neighbour_search_run(NeighbourSearch *search, TermVector vector, uint32_t document,
                              uint32_t own, Weighted *found);
