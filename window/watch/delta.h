/* The stories that one snapshot has and another lacks. Stories that a merge or a flush only moved
 * cancel out, at a cost that does not depend on the number of watches. */
#pragma once

#include "index/store/snapshot.h"

typedef struct {
    Segment *segment; /* borrowed from one of the snapshots */
    uint64_t *among;  /* a bitmap of the stories meant */
    uint32_t count;   /* of them; never 0 */
    int sign;         /* 1 if they came, -1 if they went */
} DeltaPart;

/* A new array of DeltaPart, oldest first, valid while both snapshots are. With `before` NULL every
 * story came. Fails with ERROR_DAMAGED. */
GArray *delta_between(const Snapshot *before, const Snapshot *after, GError **error);

/* Whether any story from `since` on came from an archive rather than from a stream. */
bool delta_has_backfill(const GArray *delta, int64_t since);
