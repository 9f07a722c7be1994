/* How much a snapshot holds, by UTC month and day. */
#pragma once

#include "index/store/snapshot.h"

/* For a day, only `start` and `stories` are filled in. */
typedef struct {
    int64_t start;    /* milliseconds since 1970 */
    uint64_t stories; /* that a query can find */
    uint64_t hidden;  /* replaced stories and tombstones */
    uint64_t segments;
    uint64_t bytes;
} Volume;

/* New arrays of Volume, oldest first, without periods that hold nothing. */
GArray *volume_by_month(const Snapshot *snapshot);
GArray *volume_by_day(const Snapshot *snapshot, GError **error);

/* Sorts an array of Volume, adds up those of one period, and returns the same array. */
GArray *volume_add_up(GArray *volumes);
