/* Parts of the text of several stories, which are read in one go. Memory is slow to answer, so the
 * later regions are fetched while the earlier ones are read. */
#pragma once

#include "base/vector.h"
#include "index/query/match/matcher.h"

enum {
    REGIONS_MAX = STORIES_FETCHED_MAX,
    REGIONS_AHEAD = 8, /* how many are on their way from memory at once */
    REGION_LINE_BYTES = 64,
};

typedef struct {
    /* A batch of stories, and which of them are known to match. */
    const uint32_t *stories;
    StoryCodes codes[REGIONS_MAX];
    bool matches[REGIONS_MAX];

    /* Region i is spans[i], and belongs to the story at owners[i] in the batch. */
    Span spans[REGIONS_MAX];
    uint16_t owners[REGIONS_MAX];
    size_t count;
    /* How many cache lines of each region are prefetched. One number for all is predictable. */
    size_t lines;
} Regions;

/* Call it before reading each region, in order. */
ALWAYS_INLINE void regions_prefetch(const Regions *regions, size_t reading)
{
    size_t end = MIN(reading + REGIONS_AHEAD + 1, regions->count);
    for (size_t i = reading ? reading + REGIONS_AHEAD : 0; i < end; i++)
        for (size_t line = 0; line < regions->lines; line++)
            __builtin_prefetch(regions->spans[i].begin + line * REGION_LINE_BYTES);
}

/* A story that is open already stays so, and the matcher keeps what it has found out about it. */
static inline void regions_open_story(const Regions *regions, Matcher *matcher, size_t owner)
{
    if (matcher->openings == 0 || matcher->story != regions->stories[owner])
        matcher_open_codes(matcher, regions->stories[owner], regions->codes[owner]);
}
