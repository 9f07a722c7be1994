/* Time series: the hits and the total of a selection in each bucket of time. */
#pragma once

#include "index/query/tally.h"

typedef struct {
    BucketSize by;
    GTimeZone *zone;   /* or NULL for UTC */
    int64_t day_start; /* as in calendar.h */
    bool tone;
    bool distinct; /* whether copies of a title in a bucket count once; see aggregate/distinct.h */
    /* If this is not 0, each row adds up the buckets of this length of time that end with its own,
     * including those before the range. It must be a whole number of buckets. */
    BucketSize rolling;
} SeriesOptions;

/* If the range has no start or no end, the time of the snapshot's first or last story is used,
 * whatever the query. All series of one snapshot and range therefore line up. A bucket that a bound
 * cuts through counts only the stories within the range. */
typedef struct {
    Buckets buckets;
    int64_t *hits; /* `hits`, `total` and `tone` have an element for each bucket */
    int64_t *total;
    ToneSum *tone; /* NULL unless asked for */
    char *value;   /* of a split series: the source or tag as spelled, "" for stories without */
} Series;

Series *series_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error);
void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

/* Returns a new array of Series, one for each value of `field` (`source` or a tag) that has
 * stories. Those with the most hits come first, and there are at most `limit` unless that is 0.
 * Both hits and total count only the stories with that value. `values` may be NULL; it gets the
 * number of values before the limit. Fails with ERROR_USAGE if no story has the field, or if there
 * would be more than LIMIT_BUCKETS rows. */
GPtrArray *series_split(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const SeriesOptions *options, const char *field, size_t limit,
                        size_t *values, GError **error);

/* Returns `range` with a missing start or end replaced by the time of the snapshot's first or last
 * story. The result is empty if no story lies on that side. */
TimeRange series_range(const Snapshot *snapshot, TimeRange range);
