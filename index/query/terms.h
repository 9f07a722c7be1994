/* The commonest terms of a selection, and those that are unusually common. A term is a word, or
 * the phrase in which the stories nearly always have it. */
#pragma once

#include "index/query/tally.h"

typedef enum {
    TERMS_COMMONEST,
    TERMS_DISTINCTIVE, /* those that mark the hits off from the rest of the total */
} TermsOrder;

typedef struct {
    size_t limit; /* 0 for all */
    /* For top: list every word by itself, with `the`, `的`, bare numbers and boilerplate. */
    bool function_words;
    TermsOrder order; /* for top */
} TermsOptions;

typedef struct {
    /* In quotes, the term is a query that has exactly `hits` within the selection. */
    char *term;
    int64_t hits;        /* stories; over n-grams, occurrences */
    int64_t occurrences; /* top only */
    /* These are for trending and distinctive terms. */
    double expected; /* the hits that the baseline, or the rest of the total, predicts */
    double score;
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
