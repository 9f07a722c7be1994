#include "index/query/layout.h"

typedef struct {
    const Buckets *buckets;
    Sums sums;
} Counting;

static void add_segment(Selected *selected, void *context)
{
    const Counting *counting = context;
    selected_add_buckets(selected, counting->buckets, counting->sums);
}

Series *series_count(Evaluator *evaluator, const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error)
{
    g_auto(Layout) layout;
    g_autoptr(Series) series = NULL;
    if (layout_init(&layout, evaluator, snapshot, selection, options)) {
        series = layout_new_series(&layout);
        Counting counting = {&layout.buckets, {series->hits, series->total, series->tone}};
        selected_each(evaluator, snapshot, &layout.selection,
                      layout.tone ? NEED_TOTALS : NEED_COUNTS, add_segment, &counting);
        layout_finish_series(&layout, series);
    }
    return evaluator_finish(evaluator, error) ? g_steal_pointer(&series) : NULL;
}

void series_free(Series *series)
{
    if (!series)
        return;
    buckets_clear(&series->buckets);
    g_free(series->value);
    g_free(series);
}
