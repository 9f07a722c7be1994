/* Turns hits into the TF-IDF vectors that are clustered. Copies of a title within a day make one
 * document, so they always stay together, and syndication does not make their words look common. */
#pragma once

#include "index/query/storylines/hit_collector.h"

typedef struct {
    uint32_t term; /* below Documents.term_count */
    float weight;
} TermWeight;

/* The heaviest terms of a vector whose length is 1, heaviest first. */
typedef struct {
    const TermWeight *terms;
    uint32_t count;
} TermVector;

typedef struct {
    TermVector vector; /* it lacks the terms that no other document has */
    int64_t time;      /* the time and source are those of the first copy */
    uint64_t source;
} StoryDocument;

typedef struct {
    StoryDocument *items; /* oldest first */
    uint32_t count;
    uint32_t term_count;
    uint32_t *of_hit; /* the document of each hit */
} Documents;

/* The documents' memory is in `arena`. Returns false if the evaluation has failed. */
bool documents_build(Documents *documents, const HitList *list, Arena *arena,
                     QueryContext *context);

/* Adds a term to the `*count` terms that are sorted heaviest first, and keeps at most `most`. */
static inline void term_weights_insert(TermWeight *terms, uint32_t *count, uint32_t most,
                                       TermWeight added)
{
    if (*count == most && added.weight <= terms[most - 1].weight)
        return;
    *count += *count < most;
    uint32_t place = *count - 1;
    for (; place > 0 && terms[place - 1].weight < added.weight; place--)
        terms[place] = terms[place - 1];
    terms[place] = added;
}
