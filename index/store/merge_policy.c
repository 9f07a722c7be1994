#include "index/store/merge_policy.h"

#include "index/limits.h"
#include "index/store/limits.h"

enum {
    FAN_IN_BULK = 32,
    FAN_IN_TIERS = 8,
    FAN_IN_CROWDED = 2,
    TIER_FLOOR = 16 << 10, /* smaller segments are all of one tier */
    TIER_RATIO = 8,
    CHEAP_BYTES = 4 << 20, /* rewriting this much takes no time worth saving */
    WASTE_SHARE = 4,       /* a quiet segment is rewritten once this share of it is dropped */
};

static int compare_sizes(const void *a, const void *b)
{
    size_t first = ((const MergeCandidate *)a)->bytes;
    size_t second = ((const MergeCandidate *)b)->bytes;
    return (first > second) - (first < second);
}

/* How many of the first `count` fit in one segment. */
static size_t count_fitting(const MergeCandidate *candidates, size_t count, size_t bytes)
{
    size_t total_bytes = 0;
    size_t total_forms = 0;
    for (size_t i = 0; i < count; i++) {
        total_bytes += candidates[i].bytes;
        total_forms += candidates[i].forms;
        if (total_bytes > bytes || total_forms > LIMIT_SEGMENT_FORMS)
            return i;
    }
    return count;
}

static MergeChoice choose_tier(const MergeCandidate *candidates, size_t count, size_t bytes,
                               size_t fan_in)
{
    size_t first = 0;
    for (size_t ceiling = TIER_FLOOR; first < count; ceiling *= TIER_RATIO) {
        size_t members = 0;
        while (first + members < count && candidates[first + members].bytes <= ceiling)
            members++;
        size_t fitting = count_fitting(candidates + first, members, bytes);
        /* Joining a few that are nearly full would rewrite much to gain little. */
        if (members >= fan_in && fitting >= MIN(fan_in, FAN_IN_TIERS))
            return (MergeChoice){first, fitting, members >= LIMIT_TIER_SEGMENTS};
        first += members;
    }
    return (MergeChoice){0};
}

static MergeChoice choose_smallest(const MergeCandidate *candidates, size_t count, size_t bytes)
{
    size_t fitting = count_fitting(candidates, count, bytes);
    return (MergeChoice){.count = fitting > 1 ? fitting : 0};
}

/* Moves the small unwritten ones to the front, in order, and returns how many they are. */
static size_t keep_window(MergeCandidate *candidates, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!candidates[i].written && candidates[i].bytes <= CHEAP_BYTES)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

/* How many of the smallest segments to merge. It leaves out one that is much larger than all
 * smaller ones together, because a few late stories are not worth rewriting it for. */
static size_t count_comparable(const MergeCandidate *candidates, size_t count)
{
    size_t comparable = 0;
    size_t smaller = 0;
    for (size_t i = 0; i < count; i++) {
        if (candidates[i].bytes <= MAX(smaller * TIER_RATIO, CHEAP_BYTES))
            comparable = i + 1;
        smaller += candidates[i].bytes;
    }
    return comparable;
}

static MergeChoice choose_wasteful(const MergeCandidate *candidates, size_t count, MergeMode mode)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t tolerated = mode == MERGE_FULL ? 0 : candidates[i].stories / WASTE_SHARE;
        if (candidates[i].dropped > tolerated)
            return (MergeChoice){.first = i, .count = 1};
    }
    return (MergeChoice){0};
}

MergeChoice merge_policy_choose(MergeMode mode, MergeCandidate *candidates, size_t count,
                                size_t bytes)
{
    if (count == 0)
        return (MergeChoice){0};
    qsort(candidates, count, sizeof *candidates, compare_sizes);
    switch (mode) {
    case MERGE_BULK:
        return choose_tier(candidates, count, bytes, FAN_IN_BULK);
    case MERGE_TIERS:
        return choose_tier(candidates, count, bytes, FAN_IN_TIERS);
    case MERGE_CROWDED:
        return choose_tier(candidates, count, bytes, FAN_IN_CROWDED);
    case MERGE_UNWRITTEN:
        return choose_smallest(candidates, keep_window(candidates, count), bytes);
    case MERGE_QUIET:
    case MERGE_FULL:
        break;
    }
    size_t wanted = mode == MERGE_FULL ? count : count_comparable(candidates, count);
    MergeChoice choice = choose_smallest(candidates, wanted, bytes);
    return choice.count ? choice : choose_wasteful(candidates, count, mode);
}
