/* The difference between two snapshots: the stories that were added and those that were removed. A
 * story that a merge or a flush only moved to another segment is in neither, so the watches do not
 * have to count it again. */
#pragma once

#include "index/store/snapshot.h"

typedef struct {
    Segment *segment; /* borrowed from one of the snapshots */
    uint64_t *among;  /* a bitmap of the segment's stories that are in this part */
    uint32_t count;   /* the number of those stories; never 0 */
    int sign;         /* 1 if they were added, -1 if they were removed */
} DeltaPart;

/* The part's bitmap, or NULL if it has all the segment's stories. */
static inline const uint64_t *delta_part_among(const DeltaPart *part)
{
    return part->count == segment_info(part->segment)->stories ? NULL : part->among;
}

/* Returns a new array of DeltaPart, oldest first, which is valid for as long as both snapshots are.
 * If `before` is NULL, every story of `after` counts as added. Fails with ERROR_DAMAGED. */
GArray *delta_between(const Snapshot *before, const Snapshot *after, GError **error);

/* Returns the stories of `part` from `first` up to but excluding `end`. Both are the start of a
 * bitmap word, or `end` is the end of the segment. Its count may be 0. Free `among` with g_free. */
DeltaPart delta_part_slice(const DeltaPart *part, size_t first, size_t end);

/* Whether any added story with a time from `since` on came from a stream, or with `streamed` false
 * from an archive. */
bool delta_has_added(const GArray *delta, int64_t since, bool streamed);

/* The number of stories that a query can find in the snapshot. */
uint64_t count_live_stories(const Snapshot *snapshot);
