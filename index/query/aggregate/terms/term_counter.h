/* Counts any number of terms in one pass over the stories, each exactly as `count` counts it in
 * quotes. The counts of words and pairs do not give that: a phrase also matches across punctuation,
 * and characters also match within and across the words of the dictionary.
 *
 * Where the terms are few or rare, each is sought as a query seeks it, which is quicker. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/support/count_table.h"

typedef struct {
    int64_t hits;
    int64_t occurrences;
} TermFrequency;

/* A trie of the terms' tokens. */
typedef struct {
    CountTable tokens; /* from a folded token to its uses in the trie */
    CountTable edges;  /* an edge has the number of the node that it leads to */
    Buffer texts;      /* the terms, as a shard is sent them */
    Buffer ends;       /* for each term, the uint32_t node at which it ends */
    Buffer counts;     /* for each node, a TermFrequency */
    /* The Query of each term, or NULL for one that needs no count of its own. With very many terms,
     * the later ones are missing. */
    GPtrArray *queries;
    Reservation ends_reservation; /* also for `texts` */
    Reservation counts_reservation;
} TermCounter;

void term_counter_init(TermCounter *counter);
void term_counter_clear(TermCounter *counter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TermCounter, term_counter_clear)

/* Adds a term, as phrase_text writes it. Terms are numbered from 0. */
void term_counter_add(TermCounter *counter, const char *term, QueryContext *context);

/* Counts all terms in the hits of a selection of stories, in place of any earlier counts. Returns
 * false if the evaluation has failed. */
bool term_counter_run(TermCounter *counter, QueryContext *context, const Snapshot *snapshot,
                      const Selection *selection);

TermFrequency term_counter_result(const TermCounter *counter, size_t term);
