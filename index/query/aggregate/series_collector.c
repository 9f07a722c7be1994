#include "index/query/aggregate/series_layout.h"

typedef struct {
    const Buckets *buckets;
    Sums sums;
} Counting;

static void add_segment(Selected *selected, void *context)
{
    const Counting *counting = context;
    selected_add_buckets(selected, counting->buckets, counting->sums);
}

Series *series_count(QueryContext *query_context, const Snapshot *snapshot,
                     const Selection *selection, const SeriesOptions *options, GError **error)
{
    g_auto(SeriesLayout) layout;
    g_autoptr(Series) series = NULL;
    if (layout_init(&layout, query_context, snapshot, selection, options)) {
        series = layout_new_series(&layout);
        Counting counting = {&layout.buckets, {series->hits, series->total, series->tone}};
        selected_each(query_context, snapshot, &layout.selection,
                      layout.tone ? NEED_TOTALS : NEED_COUNTS, add_segment, &counting);
        layout_finish_series(&layout, series);
    }
    return query_context_finish(query_context, error) ? g_steal_pointer(&series) : NULL;
}

void series_free(Series *series)
{
    if (!series)
        return;
    buckets_clear(&series->buckets);
    g_free(series->value);
    g_free(series);
}
