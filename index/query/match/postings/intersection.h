/* A rarest-first intersection. Most queries require all of several terms, one of which is rare. It
 * is then quicker to filter that term's list of stories by the other terms than to combine bitmaps
 * of all stories. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

/* Whether the node requires all of some exact terms, and the rarest has a list and not a bitmap in
 * the matcher's segment. */
bool intersection_applies(Matcher *matcher, const QueryNode *node);

/* Returns the stories of `among` (NULL for all) within `range` that match the node, verified
 * against their text where that is needed. intersection_applies must hold. The list lives in
 * `arena`. */
NumberList intersection_matches(Matcher *matcher, const QueryNode *node, const uint64_t *among,
                                StoryRange range, Arena *arena);
