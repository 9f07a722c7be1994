/* Hits and totals by bucket. */
#pragma once

#include "index/query/tally.h"

typedef struct {
    BucketSize by;
    GTimeZone *zone; /* or NULL for UTC */
    bool tone;
    /* If not 0, each row is the sum of the buckets that end with its own and make up this length,
     * even those before the range. It must be a whole number of buckets. */
    BucketSize rolling;
} SeriesOptions;

/* An open bound of the range stands for the snapshot's first or last story, whatever the query, so
 * the series of one snapshot and range line up. A bucket that a bound cuts counts only the part
 * within the range. */
typedef struct {
    Buckets buckets;
    int64_t *hits; /* these three by bucket */
    int64_t *total;
    ToneSum *tone; /* NULL unless asked for */
    char *value;   /* of a split series: the source or tag as spelled, "" for stories without */
} Series;

Series *series_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error);
void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

/* A new array of Series: one for each value of `field` (`source` or a tag) that has stories, most
 * hits first, and no more than `limit` of them unless that is 0. Hits and total are both narrowed
 * to the value. `values` may be NULL; it gets how many there are in all. Fails with ERROR_USAGE if
 * no story has the field, or past LIMIT_BUCKETS rows. */
GPtrArray *series_split(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const SeriesOptions *options, const char *field, size_t limit,
                        size_t *values, GError **error);

/* `range` with its open bounds replaced as above. It is empty if no story gives one a value. */
TimeRange series_range(const Snapshot *snapshot, TimeRange range);
