/* Verifies the candidates that postings have found, a batch at a time. Two prefilters spare most of
 * the work. quarter_filter.h rules out most of the text before it is touched, and
 * proximity_filter.h settles most of the rest. story_match.h decides what remains. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/match/postings/set_bits.h"

/* Removes from the bitmap `stories` those within `range` that do not match `node`. Returns how many
 * are left within the range. */
size_t verify_bitmap(Matcher *matcher, const QueryNode *node, StoryRange range, uint64_t *stories);

/* Moves the stories that match `node` to the front of the list, in order, and returns how many. */
size_t verify_list(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count);
