/* Reads the text of candidate stories, as few of them and as early as it can. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

/* Takes out of `stories` those within `range` that do not match `node`, and returns how many are
 * left there. */
size_t verify_bitmap(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories);

/* The same for a list: moves those that match to the front. */
size_t verify_list(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count);
