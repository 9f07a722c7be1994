/* A vector prefilter for a phrase or a NEAR. Every match has a code of the rarest part, called the
 * anchor, within a few pieces of a code of a neighbouring part, called the partner. A story without
 * such a place cannot match. If those two parts are the whole query and are close enough, the story
 * certainly matches. Only the places in between are read piece by piece.
 *
 * This file makes the filter's tables, and proximity_search.h uses them. */
#pragma once

#include "index/query/match/matcher.h"

enum {
    PROXIMITY_TABLE_SIZE = 128,
    PROXIMITY_ANCHOR = 0x0f, /* sets of lanes */
    PROXIMITY_PARTNER = 0xf0,
    PROXIMITY_EXACT = 0x77,
    PROXIMITY_CENTRE = 32, /* the anchor's bit, in a mask with a bit for each piece around it */
};

/* Each code is assigned to one of eight lanes, which are the bits of a byte: four for the anchor
 * and four for the partner. The tables say which lanes allow a given value in each of a code's last
 * three bytes. A part's three commonest spellings have a lane each, so a hit there is exact. Its
 * other spellings share the fourth lane, where a hit may be false. */
typedef struct {
    uint8_t last[PROXIMITY_TABLE_SIZE]; /* indexed by the low seven bits of the last byte */
    uint8_t last_by_top[2];             /* indexed by its top bit */
    /* In `middle` and `first`, every byte that ends a code is looked up as the lowest such byte. */
    uint8_t middle[PROXIMITY_TABLE_SIZE];
    uint8_t first[PROXIMITY_TABLE_SIZE];
    uint32_t continuers;
    /* Masks of the pieces around an anchor. A partner can be part of a match only at the possible
     * ones, and an exact hit of it at a certain one is a match. */
    uint64_t possible_before;
    uint64_t possible_after;
    uint64_t certain;
    /* How far before and after an anchor's last byte that of a possible partner may be. */
    unsigned bytes_before;
    unsigned bytes_after;
    /* Whether any anchor and partner match that have at most `tokens_between` between them. */
    bool is_plain_pair;
    unsigned tokens_between;
    const QueryNode *node;
} ProximityFilter;

/* Returns false if the filter cannot be used for this node. The matcher must be prepared. */
bool proximity_filter_init(ProximityFilter *filter, Matcher *matcher, const QueryNode *node);
