/* Turns hits into the TF-IDF vectors that are clustered. Copies of a title that are close in time
 * make one document, so they stay together, and syndication does not make their words look common.
 * A document's weights come from the documents around it in time, so a long range has much the same
 * storylines as its parts. */
#pragma once

#include "index/query/storylines/hit_collector.h"
#include "index/query/storylines/term_vector.h"

typedef struct {
    TermVector vector;
    int64_t time; /* the time and source are those of the first copy */
    uint64_t source;
    uint32_t contemporaries; /* how many documents lie within about a day, itself included */
} StoryDocument;

typedef struct {
    StoryDocument *items; /* oldest first */
    uint32_t count;
    uint32_t term_count; /* a term is a feature that several documents have */
    uint32_t background; /* how many of the list's hits, from the first, lie before the range */
    uint32_t *of_hit;    /* the document of each hit after those */
} Documents;

/* `list` has the hits of `selection`, and may have earlier ones, which only show what words are
 * usual. The documents' memory is in `arena`. Returns false if the evaluation has failed. */
bool documents_build(Documents *documents, const HitList *list, const Selection *selection,
                     Arena *arena, QueryContext *context);
