/* Sums up each cluster of documents as one vector. */
#pragma once

#include "index/query/storylines/documents.h"

typedef struct {
    TermVector vector; /* the direction of the sum of its documents' vectors */
    float length;      /* the length of that sum */
    float best_match;  /* the highest similarity that its last search found; 1 before the first */
    uint32_t size;
    float rate;              /* its documents in its busiest 24 hours */
    uint32_t contemporaries; /* those of its middle document */
    int64_t time;            /* that of its middle document */
    uint64_t source;         /* that of all its documents, or 0 if they differ */
} Centroid;

/* A cluster is named by the number of its middle document, so the numbers are in order of time. */
typedef struct {
    const Documents *documents;
    uint32_t *cluster_of; /* for each document */
    Centroid *centroids;  /* for each document; its size is 0 unless it names a cluster */
    Buffer vectors;       /* an Arena for each thread that has made any of them */
    float *sums;          /* scratch space for each term, which is zero between calls */
} Clusters;

/* Makes a cluster of each document. The arrays are in `arena`. */
void clusters_init(Clusters *clusters, const Documents *documents, Arena *arena);
void clusters_clear(Clusters *clusters);

/* In `cluster_of`, this tells clusters_update that a document is to be alone. */
#define CLUSTER_OF_ITS_OWN UINT32_MAX

/* Renames the clusters and computes their centroids, after `cluster_of` has been changed. `changed`
 * says for each cluster that still has documents whether they are different ones, and is NULL if
 * any may be. If the evaluation fails, the clusters may only be cleared. */
void clusters_update(Clusters *clusters, const bool *changed, QueryContext *context);

static inline Centroid centroid_of_document(const StoryDocument *document)
{
    return (Centroid){.vector = document->vector,
                      .length = 1,
                      .best_match = 1,
                      .size = 1,
                      .rate = 1,
                      .contemporaries = document->contemporaries,
                      .time = document->time,
                      .source = document->source};
}
