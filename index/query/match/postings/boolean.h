/* Evaluates a query tree in one segment, to a bitmap of stories. Postings are combined first, to
 * find the candidates. Their text is then verified only for what postings cannot decide: word
 * order, distance, field, spelling and tone. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

typedef struct {
    const uint64_t *bits; /* must not be read if `bound` is 0 */
    size_t bound;         /* an upper bound on the number of members within the range */
} StorySet;

/* Returns the stories of `among` that match `node`; NULL stands for all stories. Bits outside
 * `range` mean nothing. The bitmap lives in `arena` or in the segment. */
StorySet boolean_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                         StoryRange range, Arena *arena);

/* Returns the stories of `among` that hold the term `text`. If `among.bits` is NULL, it stands for
 * all stories. The bitmap lives in the matcher's arena or in the segment. */
StorySet boolean_and_term(Matcher *matcher, Slice text, StorySet among);

/* Returns a bitmap, in the matcher's arena, of the stories that are not in `bits`. */
const uint64_t *boolean_not(Matcher *matcher, const uint64_t *bits);
