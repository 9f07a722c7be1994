/* Reads the words of the selected stories, giving each one number whatever segment it is in. */
#pragma once

#include "index/query/aggregate/terms/word_kinds.h"
#include "index/query/match/segment_selection.h"
#include "index/query/terms.h"

typedef struct {
    uint32_t number; /* they count up from 0 */
    uint8_t kind;    /* WordKind */
    bool starts_sentence;
    bool follows; /* no more than a space or a hyphen is between it and the word before */
} CensusWord;

/* A story; or a row of n-grams, whose one word is the whole n-gram and whose weight is its count.
 */
typedef struct {
    const CensusWord *words;
    size_t count;
    uint32_t weight;
} CensusStory;

typedef void (*CensusVisitor)(CensusStory story, void *data);

typedef struct Census Census;

Census *census_new(QueryContext *context);
void census_free(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_free)

void census_take(Census *census, const Snapshot *snapshot, const Selection *selection,
                 CensusVisitor visit, void *data);

/* How many words have a number. */
uint32_t census_size(const Census *census);
Slice census_text(const Census *census, uint32_t number);

/* Grows `array`, with zeros, to hold an item for each word. */
void *census_fit(const Census *census, Buffer *array, size_t item_size);

/* Fails the evaluation if that many distinct things are too many to count. */
bool census_allows(Census *census, size_t count);

/* A new array of TermCount. */
GArray *term_counts_new(void);

/* Sorts by score, then by hits, and keeps the first `limit` unless that is 0. Returns the array, or
 * frees it and hands over the evaluation's failure. */
GArray *term_counts_finish(GArray *counts, size_t limit, QueryContext *context, GError **error);
