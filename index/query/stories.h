/* Which stories of a segment match. Postings narrow them down, a bitmap at a time, and only for
 * what postings cannot decide is the text of those that remain read. */
#pragma once

#include "index/query/matcher.h"

typedef struct {
    const uint64_t *bits; /* not to be read if `bound` is 0 */
    size_t bound;         /* it has at most this many members */
} StorySet;

typedef struct {
    uint32_t begin;
    uint32_t end;
} StoryRange;

/* The stories of `among` (NULL: all) that match `node`. Outside `range` the bits mean nothing.
 * The set lives in `arena`, or in the segment. */
StorySet stories_matching(Matcher *matcher, const Node *node, const uint64_t *among,
                          StoryRange range, Arena *arena);

/* Those that hold any of `terms`. This and the next live in the matcher's arena. */
StorySet stories_holding(Matcher *matcher, Numbers terms, const uint64_t *among);

/* The bitmap of the stories that are not in `bits`. */
const uint64_t *stories_without(Matcher *matcher, const uint64_t *bits);
