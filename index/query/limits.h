/* Limits of queries beyond those in index/limits.h. docs/queries.md lists them. */
#pragma once

#include "index/limits.h"

/* Further than a long article's length, NEAR says no more than AND does. */
#define LIMIT_NEAR_DISTANCE 1000

/* The operands of a chain, or the words of a loose phrase, that are in place are a bit mask. */
#define LIMIT_NEAR_OPERANDS 64

/* Ways to arrange a chain's operands around one word that are remembered, at about 60 bytes each.
 */
#define LIMIT_NEAR_ARRANGEMENTS 1000000

/* At four edits nearly all short words match each other. */
#define LIMIT_FUZZY_DISTANCE 3

/* The table of edit distances grows with the square of this. */
#define LIMIT_FUZZY_CHARACTERS 64

/* Words that all terms of a query together may stand for in one segment, at about 30 bytes each. */
#define LIMIT_QUERY_TOTAL_EXPANSION (4 * (size_t)LIMIT_QUERY_EXPANSION)

/* Distinct words and pairs that top or trending count, at about 100 bytes each. */
#define LIMIT_COUNTED_TERMS 10000000

/* The longest n-gram, in words, as in GDELT's files. */
#define NGRAM_WORDS_MAX 5
