/* Adds up a segment's selected stories by interval. Stories are numbered in time order, so a bucket
 * of time is an interval of story numbers. */
#pragma once

#include "index/query/aggregate/histogram.h"
#include "index/query/match/segment_selection.h"
#include "index/query/tally.h"

/* Arrays with an element for each interval. `total` and `tone` are NULL if they are not wanted. */
typedef struct {
    int64_t *hits;
    int64_t *total;
    ToneSum *tone;
} IntervalSums;

/* Adds the stories of each interval to its element of the sums. Together, the intervals must cover
 * exactly the selection's range of stories. */
void interval_sums_add(SegmentSelection *selected, Intervals intervals, IntervalSums sums);

/* Adds the stories to sums that have an element for each of `buckets`. */
void interval_sums_add_buckets(SegmentSelection *selected, const Buckets *buckets,
                               IntervalSums sums);
