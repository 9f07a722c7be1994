/* Shows how a query was understood, and which stored words its terms stand for. */
#pragma once

#include "index/query/tally.h"

/* One part of the query. Parts come parents first, like the lines of an outline. */
typedef struct {
    unsigned depth;
    const char *kind;   /* static: "and", "phrase", "word", "wildcard", "tag" and so on */
    char *text;         /* the part in the query language, folded and fully bracketed */
    int64_t word_count; /* the stored words that a single term stands for; -1 for other parts */
    GStrv words;        /* the commonest of them; never NULL */
} ExplainedPart;

/* Returns a new array of ExplainedPart, which owns their strings. The first part is the whole
 * query. Each part lists up to `listed` words. `snapshot` may be NULL, and then every word_count is
 * -1. */
GArray *query_explain(QueryContext *context, const Snapshot *snapshot, const Query *query,
                      size_t listed, GError **error);
