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
    const PartialSeries *own = partial;
    series_layout_drop_series(own->layout, own->series);
}

const Collector series_collector = {sizeof(PartialSeries), init, collect, merge, finish, clear};

static void write_parameters(const void *layout, Buffer *request)
{
    series_layout_write(layout, request);
}

static void read_parameters(Aggregation *aggregation, ByteReader *request, ParameterMemory *memory)
{
    const SeriesLayout *layout = series_layout_read(request, aggregation, memory);
    aggregation->parameters = layout;
    aggregation->mode = layout->tone ? SELECT_TOTALS : SELECT_COUNTS;
}

static void write_partial(const void *partial, Buffer *reply)
{
    const PartialSeries *own = partial;
    series_layout_write_series(own->layout, own->series, reply);
}

static void add_partial(void *partial, ByteReader *reply, G_GNUC_UNUSED QueryContext *context)
{
    const PartialSeries *own = partial;
    series_layout_add_series(own->layout, own->series, reply);
}

const CollectorCodec series_codec = {&series_collector, write_parameters, read_parameters,
                                     write_partial, add_partial};
