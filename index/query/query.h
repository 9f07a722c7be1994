/* A parsed query; docs/queries.md describes the language. It is immutable, reference-counted and
 * tied to no segment, so threads may share it. tally.h, series.h, terms.h, ngrams.h and search.h
 * evaluate it, each with a QueryContext (context.h). */
#pragma once

#include "index/corpus.h"
#include "index/time/calendar.h"

/* The tag of an n-gram row that holds its number of words, "1" to "5". */
#define LABEL_NGRAM_WORDS "words"

typedef struct Query Query;

/* Fails with ERROR_USAGE and a message of one line that starts "column N: " and says how to mend
 * the query. `column` may be NULL; it gets that N, which counts characters from 1. It refuses
 * watch:NAME, which watch_queries.h writes out. */
Query *query_parse(const char *text, Corpus corpus, size_t *column, GError **error);

/* Parses a --where filter as query_parse does. Over n-grams, the filter may name only the source
 * and tags. */
Query *query_parse_where(const char *text, Corpus corpus, size_t *column, GError **error);

Query *query_ref(Query *query);
void query_unref(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_unref)

/* The text that was parsed. */
const char *query_text(const Query *query);
Corpus query_corpus(const Query *query);

/* Whether it tests tone, so that its hits depend on the tone model. NULL does not. */
bool query_has_tone(const Query *query);

/* The stories that a request is about. The total counts the stories in `range` that match `where`.
 * The hits are those of them that also match `query`. */
typedef struct {
    const Query *query; /* never NULL: parse `*` for everything */
    const Query *where; /* or NULL */
    TimeRange range;    /* TIME_RANGE_ALL for all data */
} Selection;
