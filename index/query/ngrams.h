/* Counts the n-grams of stories as GDELT's Television News Ngrams do. Words are in lower case and
 * are cut at spaces. Punctuation at the edge of a word is dropped and ends the n-gram; punctuation
 * inside a word stays. */
#pragma once

#include "index/query/limits.h"
#include "index/query/tally.h"

#define NGRAM_SLOT_MS (10 * MINUTE_MS)

/* A row is valid only during the callback. None of its texts holds a tab or a line break. */
typedef struct {
    int64_t time;  /* the start of a ten-minute slot */
    Slice station; /* the source; may be empty */
    Slice show;    /* the industry; may be empty */
    Slice ngram;
    uint32_t count;
} NgramRow;

/* Returns false to end early, which is no failure. It must not use the query context. It is called
 * on any thread, but on one at a time. */
typedef bool (*NgramVisitor)(const NgramRow *row, void *data);

/* Visits each n-gram of exactly `words` words in the selected stories, oldest slot first, once for
 * each slot, station and show. Over a directory of n-grams it gives the rows of that length. */
bool ngrams_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                  unsigned words, NgramVisitor visit, void *data, GError **error);
