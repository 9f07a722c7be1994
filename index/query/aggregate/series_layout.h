/* The buckets over which a series is counted. A rolling series is counted over more buckets than it
 * has rows, because its first row includes buckets from before the range. */
#pragma once

#include "index/query/match/segment_selection.h"
#include "index/query/remote/codec.h"
#include "index/query/series.h"

typedef struct {
    Selection selection; /* the caller's, with its range widened to the first bucket */
    Buckets buckets;
    size_t lead;   /* how many buckets come before that of the first row */
    size_t window; /* how many buckets a row adds up */
    bool tone;
} SeriesLayout;

/* Lays out rows that cover `shown`, which is series_range of the selection. Options that are wrong
 * fail the evaluation; the layout must be cleared even then. */
void series_layout_init(SeriesLayout *layout, QueryContext *context, const Snapshot *snapshot,
                        const Selection *selection, const SeriesOptions *options, TimeRange shown);
void series_layout_clear(SeriesLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesLayout, series_layout_clear)

/* Returns a series of zeros with an element for each bucket. Until it is finished, it is one block
 * of memory that g_free releases. The resource tracker counts it until the query ends. */
Series *series_layout_new_series(const SeriesLayout *layout);

/* Frees a series that is not finished, or NULL, and tells the resource tracker. */
void series_layout_drop_series(const SeriesLayout *layout, Series *series);

/* Adds `other` to `series`. Neither is finished yet. */
void series_layout_merge_series(const SeriesLayout *layout, Series *series, const Series *other);

/* Turns the counts of the buckets into the rows that the caller asked for. */
void series_layout_finish_series(const SeriesLayout *layout, Series *series);

/* A shard is sent only what collecting needs, so it cannot finish a series. */
void series_layout_write(const SeriesLayout *layout, Buffer *request);
SeriesLayout *series_layout_read(ByteReader *request, const Aggregation *aggregation,
                                 ParameterMemory *memory);

/* These carry the buckets that have stories, of a series that is not finished. */
void series_layout_write_series(const SeriesLayout *layout, const Series *series, Buffer *reply);
void series_layout_add_series(const SeriesLayout *layout, Series *series, ByteReader *reply);
