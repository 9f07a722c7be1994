#include "index/query/aggregate/series_collector.h"

#include "index/query/aggregate/interval_sums.h"

typedef struct {
    const SeriesLayout *layout;
    Series *series;
} PartialSeries;

static void init(void *partial, const void *layout)
{
    *(PartialSeries *)partial = (PartialSeries){layout, series_layout_new_series(layout)};
}

static void collect(void *partial, SegmentSelection *selected)
{
    const PartialSeries *own = partial;
    const Series *series = own->series;
    interval_sums_add_buckets(selected, &own->layout->buckets,
                              (IntervalSums){series->hits, series->total, series->tone});
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    const PartialSeries *own = partial;
    series_layout_merge_series(own->layout, own->series, ((PartialSeries *)other)->series);
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialSeries *own = partial;
    series_layout_finish_series(own->layout, own->series);
    *(Series **)answer = g_steal_pointer(&own->series);
}

static void clear(void *partial)
{
    g_free(((PartialSeries *)partial)->series);
}

const Collector series_collector = {sizeof(PartialSeries), init, collect, merge, finish, clear};
