/* Keeps the best of the terms that it is offered, so that its memory follows the number of terms
 * that are wanted and not the size of the vocabulary. */
#pragma once

#include "index/query/support/context_internal.h"
#include "index/query/terms.h"

typedef struct {
    size_t limit;      /* 0 to keep all */
    GArray *counts;    /* of TermCount */
    TermCount cutoff;  /* the numbers of the worst term that was kept when others were dropped */
    size_t text_bytes; /* of the terms in `counts` */
    Reservation reservation;
} TermRanking;

void term_ranking_init(TermRanking *ranking, size_t limit);

/* Whether a term with these numbers may be among the best. `count->term` is not read. */
bool term_ranking_admits(const TermRanking *ranking, const TermCount *count);

/* Takes `count.term`. Returns false if the evaluation has failed. */
bool term_ranking_add(TermRanking *ranking, TermCount count, QueryContext *context);

/* Gives the term at `place` a new text, which it takes. With NULL, the next sort drops the term. */
void term_ranking_rename(TermRanking *ranking, guint place, char *term);

/* Puts the terms in order, and drops those past the limit and those that are there twice. */
void term_ranking_sort(TermRanking *ranking);

/* Drops all terms, and sets a new limit. */
void term_ranking_restart(TermRanking *ranking, size_t limit);

/* Ends the ranking and the public call. Returns the best terms, best first, or NULL if the
 * evaluation has failed. Their memory stays counted until the query ends. */
GArray *term_ranking_finish(TermRanking *ranking, QueryContext *context, GError **error);
