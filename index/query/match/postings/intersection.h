/* Most queries need each of some terms, of which one is rare. Then it is quicker to narrow that
 * term's list of stories than to go through a bitmap of all stories for each term. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

/* Whether the node is such a query, in the matcher's segment. */
bool intersection_applies(Matcher *matcher, const QueryNode *node);

/* The stories of `among` (NULL: all) within `range` that match such a node, in `arena`. */
NumberList intersection_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                                StoryRange range, Arena *arena);
