/* Limits of queries beyond those in index/limits.h. docs/queries.md lists them. */
#pragma once

#include "index/limits.h"

/* At a distance greater than a long article, NEAR says no more than AND does. */
#define LIMIT_NEAR_DISTANCE 1000

/* The operands of a NEAR, or the words of a phrase with slop, each take one bit of a 64-bit
 * mask. */
#define LIMIT_NEAR_OPERANDS 64

/* How many partial arrangements of a NEAR's operands around one word are remembered. Each takes
 * about 60 bytes. */
#define LIMIT_NEAR_ARRANGEMENTS 1000000

/* At four edits nearly all short words match each other. */
#define LIMIT_FUZZY_DISTANCE 3

/* The table of edit distances grows with the square of this. */
#define LIMIT_FUZZY_CHARACTERS 64

/* How many words all the wildcards of a query may stand for in one segment, at about 30 bytes
 * each. */
#define LIMIT_QUERY_TOTAL_EXPANSION (4 * (size_t)LIMIT_QUERY_EXPANSION)

/* How many distinct words, pairs or n-grams one aggregate may count, at 30 to 50 bytes each. */
#define LIMIT_COUNTED_TERMS 10000000

/* `trending` numbers the stories of its range in 31 bits. */
#define LIMIT_TRENDING_STORIES 2000000000

/* Grouping stories into storylines holds about 650 bytes for each, and takes seconds for so many.
 */
#define LIMIT_STORYLINE_STORIES 500000

/* The longest n-gram, in words, as in GDELT's files. */
#define NGRAM_WORDS_MAX 5

/* A cluster's shards send the stories of a page of search results that is within these bounds. For
 * a longer page it is quicker to read their segments. */
#define LIMIT_SHARD_PAGE_HITS 200
#define LIMIT_SHARD_PAGE_OFFSET 100000
