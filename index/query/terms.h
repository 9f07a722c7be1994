/* The commonest words of a selection, and those that are unusually common. */
#pragma once

#include "index/query/tally.h"

typedef struct {
    size_t limit;        /* 0 for all */
    bool function_words; /* for top: keep `the`, `of`, `的` and bare numbers */
} TermsOptions;

typedef struct {
    /* The folded word or pair. A pair has a space in it, unless its script uses none. In quotes,
     * the term is a query that finds it. */
    char *term;
    int64_t hits;        /* stories; over n-grams, occurrences */
    int64_t occurrences; /* top only */
    double expected;     /* trending only: the hits that the baseline predicts */
    double score;        /* trending only */
} TermCount;

/* terms_top and terms_trending return a new array of TermCount, best first, which owns the
 * terms. */

GArray *terms_top(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  const TermsOptions *options, GError **error);

/* Compares the words and pairs of the range with a baseline: the time before it, seven times as
 * long and at least a week. If the range has no start, it is the 24 hours before its end, or before
 * the end of the data. */
GArray *terms_trending(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const TermsOptions *options, GError **error);
