#include "index/query/aggregate/series_layout.h"

typedef struct {
    const Buckets *buckets;
    IntervalSums sums;
} Counting;

static void add_segment(SegmentSelection *selected, void *data)
{
    const Counting *counting = data;
    interval_sums_add_buckets(selected, counting->buckets, counting->sums);
}

Series *series_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error)
{
    g_auto(SeriesLayout) layout;
    g_autoptr(Series) series = NULL;
    if (series_layout_init(&layout, context, snapshot, selection, options)) {
        series = series_layout_new_series(&layout);
        Counting counting = {&layout.buckets, {series->hits, series->total, series->tone}};
        selected_each(context, snapshot, &layout.selection,
                      layout.tone ? SELECT_TOTALS : SELECT_COUNTS, add_segment, &counting);
        series_layout_finish_series(&layout, series);
    }
    return query_context_finish(context, error) ? g_steal_pointer(&series) : NULL;
}

void series_free(Series *series)
{
    if (!series)
        return;
    buckets_clear(&series->buckets);
    g_free(series->value);
    g_free(series);
}
