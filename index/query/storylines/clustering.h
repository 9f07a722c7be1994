/* Agglomerative clustering of documents by the similarity of their centroids, in linear time.
 *
 * Each document begins as a cluster. In each of a fixed number of rounds, every cluster finds its
 * most similar neighbour, and the pairs that reach the round's threshold are merged. The threshold
 * falls from round to round, so that the surest merges shape the centroids for the doubtful ones.
 * Last, each document moves to the cluster that suits it best, or leaves one that does not. */
#pragma once

#include "index/query/storylines/documents.h"

typedef struct {
    uint32_t cluster; /* below the number of documents */
    float centrality; /* the cosine between the document and its cluster's centroid */
} Placement;

/* Returns the placement of each document, in `arena`, or NULL if the evaluation has failed. */
Placement *clustering_run(const Documents *documents, Arena *arena, QueryContext *context);
