/* Which stories of a segment match. Postings narrow them down, a bitmap at a time, and only for
 * what postings cannot decide is the text of those that remain read. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

typedef struct {
    const uint64_t *bits; /* not to be read if `bound` is 0 */
    size_t bound;         /* it has at most this many members within the range */
} StorySet;

/* The stories of `among` (NULL: all) that match `node`. Outside `range` the bits mean nothing.
 * The set lives in `arena`, or in the segment. */
StorySet boolean_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                         StoryRange range, Arena *arena);

/* Those of `among`, which may lack bits to mean all, that hold a term. This and the next live in
 * the matcher's arena. */
StorySet boolean_and_term(Matcher *matcher, Slice text, StorySet among);

/* The bitmap of the stories that are not in `bits`. */
const uint64_t *boolean_not(Matcher *matcher, const uint64_t *bits);
