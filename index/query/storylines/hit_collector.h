/* Collects what is needed of each hit to group it, and puts the hits in an order that depends only
 * on their contents. Every later step is deterministic, given that order. */
#pragma once

#include "index/query/aggregate/collector.h"

typedef struct {
    int64_t time;
    uint64_t title_key;
    uint64_t key;    /* a hash of its time and URL, or of its time and text if it has no URL */
    uint64_t source; /* a hash of its folded source; 0 if it has none */
    uint32_t part;
    uint32_t story;
    uint32_t first_feature; /* an index into HitList.features */
    uint16_t features;
    uint16_t title_features; /* how many of them, from the first, stand in the title */
} ListedHit;

/* A zeroed HitList is empty. */
typedef struct {
    Buffer hits;     /* of ListedHit, oldest first */
    Buffer features; /* of uint32_t; see features.h */
    Reservation reservation;
} HitList;

void hit_list_clear(HitList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HitList, hit_list_clear)

static inline const uint32_t *hit_list_features(const HitList *list, const ListedHit *hit)
{
    return BUFFER_ITEMS(&list->features, uint32_t) + hit->first_feature;
}

/* Its parameter is the int64_t time before which hits are only background, and need no key from
 * their URL. Its answer is a HitList. The caller sees to it that the hits are few
 * enough for their features to be numbered in 32 bits. */
extern const Collector hit_collector;
