/* Uses the quarters in postings (segment/quarters.h) to say where in each candidate a phrase or a
 * NEAR may match, before any text is touched. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/segment/quarters.h"

/* Whether every match of the node lies within one quarter and its overlap. */
static inline bool quarter_filter_is_short(const QueryNode *node)
{
    return node->longest <= QUARTER_OVERLAP + 1;
}

/* Moves those of `stories`, which are in rising order, that may match to the front, and returns how
 * many. For each it sets quarters[i]. If the node is a phrase or a NEAR, every match has a token in
 * one of those quarters, and if the node is short, that is its first token. */
size_t quarter_filter_keep(Matcher *matcher, const QueryNode *node, uint32_t *stories, size_t count,
                           uint8_t *quarters);
