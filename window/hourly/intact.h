/* Lets watches go on while segments are damaged or missing. They count the other segments, and give
 * no row for the hours that the lost ones cover, whose sums are too low. */
#pragma once

#include "index/store/snapshot.h"
#include "window/hourly/hours.h"

/* The hours from `first` to `last`, both included, in which a damaged segment has its stories. */
typedef struct {
    Hour first;
    Hour last;
} LostHours;

/* Returns a new reference to `snapshot` without the segments that are known to be damaged. Appends
 * a LostHours for each of those to `lost`, unless that is NULL. */
Snapshot *intact_snapshot(Snapshot *snapshot, Buffer *lost);

/* Whether any hour from `first` to `last` is in `lost`, an array of LostHours. */
bool lost_hours_overlap(const Buffer *lost, Hour first, Hour last);
