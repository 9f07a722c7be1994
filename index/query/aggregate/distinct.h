/* Counts series in which the stories of a bucket that have one title (title_key.h) count once.
 *
 * A title is a hit if any of its copies is, and its tone is the mean of those copies' tones. Every
 * title in the total is read, so this takes far longer than a plain count. Memory holds the titles
 * of one bucket, or of a week of shorter buckets. */
#pragma once

#include "index/query/aggregate/split_collector.h"

/* Returns the finished series. If the evaluation has failed, it is NULL or only fit to be freed. */
Series *distinct_count(QueryContext *context, const Snapshot *snapshot, const SeriesLayout *layout);

/* Replaces the counts of all the values of a field, an array of FieldValue, with their sums over
 * the layout's rows, and ranks the values again. */
void distinct_rank_values(QueryContext *context, const Snapshot *snapshot,
                          const SeriesLayout *layout, Slice field, GPtrArray *values);

/* Adds a finished Series to `all` for each value of the split. A title counts once for each. */
void distinct_split(QueryContext *context, const Snapshot *snapshot, const Split *split,
                    GPtrArray *all);
