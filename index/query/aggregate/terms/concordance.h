/* Says where each word stands in a TextSample, and which words are boilerplate.
 *
 * A clause is a run of words without punctuation. Clauses that differ only in their numbers and
 * dates have the same wording. A clause is boilerplate if its wording recurs in many stories that
 * otherwise differ, as a dateline or a footer does. The clauses of a syndicated story all recur
 * equally often, so they are not boilerplate. Nor is a whole title, which says what its story is
 * about. */
#pragma once

#include "index/query/aggregate/terms/text_sample.h"

#define CONCORDANCE_END UINT32_MAX

typedef struct {
    uint32_t story;
    uint32_t wording;
    uint32_t length;
    bool is_boilerplate;
} Clause;

/* A position is the index of a word in the sample. */
typedef struct {
    uint32_t earlier; /* the word's previous position, or CONCORDANCE_END */
    uint32_t clause;
} ConcordanceEntry;

typedef struct {
    const TermOrdinals *terms;
    const SampledWord *words;
    uint32_t length;
    uint32_t *last_positions;  /* for each ordinal; CONCORDANCE_END if the sample lacks the word */
    ConcordanceEntry *entries; /* for each position */
    Clause *clauses;
    size_t clause_count;
    GString *query_words; /* the folded words that the query asks for */
    Reservation reservation;
} Concordance;

/* Borrows the sample and the terms. `query` selected the stories. Returns false if the evaluation
 * has failed; the concordance must be cleared either way. */
bool concordance_init(Concordance *concordance, const TextSample *sample, const TermOrdinals *terms,
                      const Query *query, QueryContext *context);

/* This is also safe for a zeroed concordance. */
void concordance_clear(Concordance *concordance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Concordance, concordance_clear)

static inline const Clause *concordance_clause(const Concordance *concordance, uint32_t position)
{
    return &concordance->clauses[concordance->entries[position].clause];
}

/* Visits a word's positions from last to first, so those of one story come together. */
#define FOR_EACH_POSITION(concordance, ordinal, position)                                          \
    for (uint32_t position = (concordance)->last_positions[ordinal];                               \
         (position) != CONCORDANCE_END; (position) = (concordance)->entries[position].earlier)

/* Makes every clause count as ordinary text. */
void concordance_ignore_boilerplate(Concordance *concordance);

/* Whether many of the stories that hold the word have it only in boilerplate. A word that the query
 * asks for is never boilerplate. */
bool concordance_is_boilerplate(const Concordance *concordance, uint32_t ordinal);
