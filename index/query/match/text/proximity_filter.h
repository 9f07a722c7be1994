/* A quick look at a story, for a phrase or a NEAR. Every match has a code of its rarest part, the
 * anchor, with a code of another part, the partner, a few pieces away. Most stories have no such
 * place and need no closer reading; where the two parts are the whole query, a place at which they
 * are very close settles the matter as well. It takes AVX-512: without, every story is read. */
#pragma once

#include "index/query/match/matcher.h"

enum {
    PROXIMITY_TABLE_SIZE = 128
};

/* How many pieces away the partner may be; 0 if never on that side. */
typedef struct {
    unsigned before;
    unsigned after;
} PieceDistance;

/* Each code has one of eight lanes, the bits of a byte, and the tables say which lanes allow each
 * of its three bytes. Only the commonest spellings have a lane to themselves, and so are sure. */
typedef struct {
    uint8_t last[PROXIMITY_TABLE_SIZE];   /* by its low seven bits */
    uint8_t last_by_top[2];               /* and by the top one */
    uint8_t middle[PROXIMITY_TABLE_SIZE]; /* in these two, all final bytes count as the lowest */
    uint8_t first[PROXIMITY_TABLE_SIZE];
    uint32_t continuers;
    PieceDistance possible;
    PieceDistance certain;
    size_t match_bytes; /* the most that one match takes */
} ProximityFilter;

/* False if the node cannot be screened. The matcher is prepared. */
bool proximity_filter_init(ProximityFilter *filter, Matcher *matcher, const QueryNode *node);

/* Whether the matcher's open story matches the screen's node. */
bool proximity_filter_matches(const ProximityFilter *filter, Matcher *matcher,
                              const QueryNode *node);
