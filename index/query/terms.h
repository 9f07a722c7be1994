/* The commonest words of a selection, and those that are unusually common. */
#pragma once

#include "index/query/tally.h"

typedef struct {
    size_t limit;        /* 0 for all */
    bool function_words; /* for top: keep `the`, `of`, `的` and bare numbers */
} TermsOptions;

typedef struct {
    char *term;   /* folded; a pair has a space between spaced words. Quoted, it is a query */
    int64_t hits; /* stories; over n-grams, occurrences */
    int64_t occurrences; /* top only */
    double expected;     /* trending only: the hits that the time before foretold */
    double score;        /* trending only */
} TermCount;

/* Both return a new array of TermCount, best first, which owns the terms. */

GArray *terms_top(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  const TermsOptions *options, GError **error);

/* Words and pairs in the range against the time before it: seven times its length, and at least a
 * week. Without a start, the range is the last 24 hours before its end or that of the data. */
GArray *terms_trending(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const TermsOptions *options, GError **error);
