/* The content words and the pairs of a slice, listed so that they can be counted without a test for
 * each, and so that a table can look many up together. */
#pragma once

#include "index/query/aggregate/trending/candidates.h"
#include "index/query/aggregate/trending/period_reader.h"

/* Consecutive sentences of one story that are all original or all copies. */
typedef struct {
    uint32_t story; /* its index in the slice */
    bool is_original;
    uint32_t words_end; /* the index in UseLists.words after its last */
    uint32_t pairs_end;
} SentenceRun;

/* It is ready to use when it is zeroed. */
typedef struct {
    SentenceRun *runs;
    size_t run_count;
    uint32_t *words; /* ordinals */
    uint8_t *traits; /* of those words */
    size_t word_count;
    uint64_t *pairs;        /* made by pair_key */
    uint32_t *pair_numbers; /* room for their numbers in a table */
    size_t pair_count;
    Arena arena;
} UseLists;

/* Replaces the contents. Copied sentences are left out unless `with_copies` is set. */
void use_lists_fill(UseLists *lists, const ReadSlice *slice, bool with_copies);
