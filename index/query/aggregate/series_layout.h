/* The buckets of a series. A rolling one is counted over more of them than it shows. */
#pragma once

#include "index/query/match/segment_selection.h"
#include "index/query/series.h"

typedef struct {
    Selection selection; /* reaches back as far as the first row does */
    Buckets buckets;
    size_t lead;   /* buckets before the first row */
    size_t window; /* buckets in a row's sum */
    bool tone;
} SeriesLayout;

/* False if the evaluation has failed. Clear it either way. */
bool series_layout_init(SeriesLayout *layout, QueryContext *context, const Snapshot *snapshot,
                        const Selection *selection, const SeriesOptions *options);
void series_layout_clear(SeriesLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesLayout, series_layout_clear)

/* Zeros for all the layout's buckets. */
Series *series_layout_new_series(const SeriesLayout *layout);

/* Turns what was counted by bucket into the rows. */
void series_layout_finish_series(const SeriesLayout *layout, Series *series);
