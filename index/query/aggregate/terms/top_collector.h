/* Counts, for each word, the hits that hold it and its occurrences in them. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/aggregate/terms/text_sample.h"

/* The commonest words show their phrases in a sample of this size, which takes a few milliseconds
 * to examine. */
enum {
    TOP_SAMPLED_WORDS = 200000
};

typedef struct {
    int64_t hits;
    int64_t occurrences;
    uint64_t last_story; /* the last story that was counted in `hits` */
} WordCount;

typedef struct {
    TermOrdinals terms; /* with a WordCount for each word */
    TextSample sample;
} WordCounts;

static inline void word_counts_clear(WordCounts *words)
{
    term_ordinals_clear(&words->terms);
    text_sample_clear(&words->sample);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WordCounts, word_counts_clear)

/* The parameter is the size_t number of words to sample. The answer is a zeroed WordCounts. */
extern const Collector top_collector;
