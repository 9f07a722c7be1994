/* Turns the words and pairs that `top` and `trending` have ranked into the terms that they show.
 *
 *     words and pairs ──phrases.h──▶ whole terms ──term_counter.h──▶ their exact counts
 *
 * Only the best are completed. If too few of them remain, the caller tries again with more. */
#pragma once

#include "index/query/aggregate/terms/phrases.h"
#include "index/query/aggregate/terms/term_ranking.h"

/* A query finds characters wherever they stand. If it would find a term in more than this many
 * times the stories that have it as words, the term is mostly a piece of others, and is dropped. */
enum {
    WHOLE_TERM_HITS_FACTOR = 2
};

typedef struct {
    QueryContext *context;
    const Snapshot *snapshot;
    const Selection *selection;
    const TermOrdinals *terms;
    const Concordance *concordance; /* or NULL, to complete and drop nothing */
} TermSource;

/* How many words and pairs to try for `limit` terms, in attempt number `attempt` from 0. For a
 * limit of 0 it is 0, which stands for all. */
size_t whole_terms_wanted(size_t limit, unsigned attempt);

/* Sorts the ranking, whose terms are as phrase_of_folded reads them, and replaces each by its whole
 * term and its exact counts. Those that are not to be shown become NULL. Several may become the
 * same term. If `phrases` is not NULL, it gets a Phrase for each. */
void whole_terms_make(const TermSource *source, TermRanking *ranking, GArray *phrases);
