/* Sums up each cluster of documents as one vector. */
#pragma once

#include "index/query/storylines/documents.h"

typedef struct {
    TermVector vector; /* the direction of the sum of its documents' vectors */
    float length;      /* the length of that sum */
    uint32_t size;
    int64_t time;    /* that of its middle document */
    uint64_t source; /* that of all its documents, or 0 if they differ */
} Centroid;

/* A cluster is named by the number of its middle document, so the numbers are in order of time. */
typedef struct {
    const Documents *documents;
    uint32_t *cluster_of; /* for each document */
    Centroid *centroids;  /* for each document; its size is 0 unless it names a cluster */
    Arena vectors;
    float *sums; /* scratch space for each term, which is zero between calls */
} Clusters;

/* Makes a cluster of each document. The arrays are in `arena`. */
void clusters_init(Clusters *clusters, const Documents *documents, Arena *arena);
void clusters_clear(Clusters *clusters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Clusters, clusters_clear)

/* Renames the clusters and computes their centroids, after `cluster_of` has been changed. Returns
 * false if the evaluation has failed. */
bool clusters_update(Clusters *clusters, QueryContext *context);

static inline Centroid centroid_of_document(const StoryDocument *document)
{
    return (Centroid){document->vector, 1, 1, document->time, document->source};
}
