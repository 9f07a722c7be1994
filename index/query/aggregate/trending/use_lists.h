/* The content words and the pairs of a slice, listed so that they can be counted without a test for
 * each, and so that a table can look many up together. */
#pragma once

#include "index/query/aggregate/trending/candidates.h"
#include "index/query/aggregate/trending/period_reader.h"

/* A counter fetches the counts of the word or pair that is this far ahead in its list. */
enum {
    USES_AHEAD = 24
};

/* Consecutive sentences of one story that are all original or all copies. */
typedef struct {
    uint32_t story; /* its index in the slice */
    bool is_original;
    uint32_t words_end; /* the index in UseLists.words after its last */
    uint32_t pairs_end;
} SentenceRun;

/* A use in the run, with the slice's stories numbered from 1. */
static inline LastUse sentence_run_use(const SentenceRun *run)
{
    return 2 * (run->story + 1) + run->is_original;
}

/* It is ready to use when it is zeroed. USES_AHEAD numbers after the last of `words` and of
 * `pair_numbers` can be read. */
typedef struct {
    SentenceRun *runs;
    size_t run_count;
    uint32_t *words; /* ordinals */
    uint8_t *traits; /* of those words; only TRAIT_CAPITAL is meant to be read */
    size_t word_count;
    uint64_t *pairs;        /* made by pair_key */
    uint32_t *pair_numbers; /* room for their numbers in a table */
    size_t pair_count;
    Arena arena;
} UseLists;

/* Replaces the contents. Copied sentences are left out unless `with_copies` is set. */
void use_lists_fill(UseLists *lists, const ReadSlice *slice, bool with_copies);
