/* A vector prefilter for a phrase or a NEAR. Every match has a code of the rarest part, called the
 * anchor, within a few pieces of a code of a neighbouring part, called the partner. A story without
 * such a place cannot match. If those two parts are the whole query and are close enough, the story
 * certainly matches. Only the stories in between are read in full.
 *
 * The filter needs AVX-512. Without it, every candidate is read in full. */
#pragma once

#include "index/query/match/matcher.h"

enum {
    PROXIMITY_TABLE_SIZE = 128
};

/* How many pieces before and after the anchor the partner may be. 0 means never on that side. */
typedef struct {
    unsigned before;
    unsigned after;
} PieceDistance;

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
    PieceDistance possible; /* a partner further away than this cannot be part of a match */
    PieceDistance certain;  /* an exact hit of the partner within this distance is a match */
    size_t match_bytes;     /* the most bytes that one match can take */
} ProximityFilter;

/* Returns false if the filter cannot be used for this node or on this processor. The matcher must
 * be prepared. */
bool proximity_filter_init(ProximityFilter *filter, Matcher *matcher, const QueryNode *node);

/* Whether the matcher's open story matches the node that the filter was made for. The answer is
 * exact, as the story is read if the filter cannot decide. */
bool proximity_filter_matches(const ProximityFilter *filter, Matcher *matcher,
                              const QueryNode *node);
