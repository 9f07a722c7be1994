#include "index/query/aggregate/series_layout.h"

#define LONGEST_MONTH_MS (31 * DAY_MS)

/* Returns how many buckets make up `length`, or 0 if that is not a whole number. Months cannot be
 * measured in days, nor days in months. */
static size_t buckets_in(BucketSize length, BucketSize bucket)
{
    int64_t whole = bucket.months ? length.months : length.milliseconds;
    int64_t part = bucket.months ? bucket.months : bucket.milliseconds;
    return whole % part == 0 ? (size_t)(whole / part) : 0;
}

/* Adds buckets before the first row, at least as many as the rolling window needs. */
static void reach_back(SeriesLayout *layout, QueryContext *context, const SeriesOptions *options,
                       TimeRange shown)
{
    int64_t length = options->by.milliseconds + options->by.months * LONGEST_MONTH_MS;
    layout->window = buckets_in(options->rolling, options->by);
    if (layout->window == 0) {
        query_context_fail(
            context, ERROR_USAGE,
            "--rolling must be a whole number of buckets, as in --by 1h --rolling 24h "
            "or --by 1mo --rolling 3mo");
        return;
    }
    size_t rows = layout->buckets.count;
    if (rows == 0)
        return;
    shown.from = layout->buckets.first - (int64_t)layout->window * length;
    buckets_clear(&layout->buckets);
    if (!buckets_init(&layout->buckets, shown, options->by, options->zone, options->day_start,
                      &context->failure))
        return;
    layout->lead = layout->buckets.count - rows;
    layout->selection.range.from = layout->buckets.first;
}

void series_layout_init(SeriesLayout *layout, QueryContext *context, const Snapshot *snapshot,
                        const Selection *selection, const SeriesOptions *options, TimeRange shown)
{
    *layout = (SeriesLayout){.selection = *selection, .window = 1, .tone = options->tone};
    /* series_range has read the times of the segments that have hidden stories. */
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        if (part->hidden && segment_overlaps(part->segment, selection->range))
            query_context_check_segment(context, part->segment);
    }
    selection_check_tone(context, selection, options->tone);
    if (!context->failure &&
        buckets_init(&layout->buckets, shown, options->by, options->zone, options->day_start,
                     &context->failure) &&
        (options->rolling.milliseconds || options->rolling.months))
        reach_back(layout, context, options, shown);
    query_context_spend(context, 0);
}

void series_layout_clear(SeriesLayout *layout)
{
    buckets_clear(&layout->buckets);
}

static size_t series_bytes(const SeriesLayout *layout)
{
    size_t row_bytes = 2 * sizeof(int64_t) + (layout->tone ? sizeof(ToneSum) : 0);
    return sizeof(Series) + layout->buckets.count * row_bytes;
}

/* A finished series also has a copy of the edges. */
static size_t tracked_bytes(const SeriesLayout *layout)
{
    return series_bytes(layout) +
           (layout->buckets.edges ? layout->buckets.count * sizeof(int64_t) : 0);
}

void series_layout_drop_series(const SeriesLayout *layout, Series *series)
{
    if (series)
        resource_tracker_release(tracked_bytes(layout));
    g_free(series);
}

Series *series_layout_new_series(const SeriesLayout *layout)
{
    size_t count = layout->buckets.count;
    /* If this is refused, the evaluation fails before the pages are touched. */
    resource_tracker_take(tracked_bytes(layout));
    Series *series = g_malloc0(series_bytes(layout));
    series->hits = (int64_t *)(series + 1);
    series->total = series->hits + count;
    series->tone = layout->tone ? (ToneSum *)(series->total + count) : NULL;
    return series;
}

static void add_bucket(Series *series, size_t to, const Series *other, size_t from, int sign)
{
    series->hits[to] += sign * other->hits[from];
    series->total[to] += sign * other->total[from];
    if (series->tone)
        tone_sum_merge(&series->tone[to], &other->tone[from], sign);
}

void series_layout_merge_series(const SeriesLayout *layout, Series *series, const Series *other)
{
    for (size_t i = 0; i < layout->buckets.count; i++)
        add_bucket(series, i, other, i, 1);
}

void series_layout_finish_series(const SeriesLayout *layout, Series *series)
{
    const Buckets *all = &layout->buckets;
    /* A rolling sum is the difference between two prefix sums. */
    if (layout->window > 1) {
        for (size_t i = 1; i < all->count; i++)
            add_bucket(series, i, series, i - 1, 1);
        for (size_t i = all->count; i-- > layout->window;)
            add_bucket(series, i, series, i - layout->window, -1);
    }
    size_t rows = all->count - layout->lead;
    series->hits += layout->lead;
    series->total += layout->lead;
    series->tone = series->tone ? series->tone + layout->lead : NULL;
    series->buckets = (Buckets){rows, buckets_start(all, layout->lead), all->step, NULL};
    if (all->edges)
        series->buckets.edges = g_memdup2(all->edges + layout->lead, (rows + 1) * sizeof(int64_t));
}

void series_layout_write(const SeriesLayout *layout, Buffer *request)
{
    bytes_put_number(request, layout->tone);
    codec_put_buckets(request, &layout->buckets);
}

SeriesLayout *series_layout_read(ByteReader *request, const Aggregation *aggregation,
                                 ParameterMemory *memory)
{
    SeriesLayout *layout = ARENA_ZEROS(&memory->arena, SeriesLayout, 1);
    layout->tone = codec_take_wants_tone(request, aggregation, memory->context);
    layout->buckets = codec_take_buckets(request, &memory->arena);
    return layout;
}

/* Each bucket is preceded by its distance from the one before, and a distance of 0 is the end. */
void series_layout_write_series(const SeriesLayout *layout, const Series *series, Buffer *reply)
{
    for (size_t i = 0, next = 0; i < layout->buckets.count; i++) {
        if (series->hits[i] == 0 && series->total[i] == 0)
            continue;
        bytes_put_number(reply, (int64_t)(i + 1 - next));
        bytes_put_number(reply, series->hits[i]);
        bytes_put_number(reply, series->total[i]);
        if (series->tone)
            codec_put_tone(reply, &series->tone[i]);
        next = i + 1;
    }
    bytes_put_number(reply, 0);
}

void series_layout_add_series(const SeriesLayout *layout, Series *series, ByteReader *reply)
{
    int64_t last = (int64_t)layout->buckets.count - 1;
    for (int64_t i = -1, distance; (distance = bytes_take_number(reply, 0, last - i));) {
        i += distance;
        series->hits[i] += bytes_take_sum(reply);
        series->total[i] += bytes_take_sum(reply);
        if (series->tone)
            codec_add_tone(reply, &series->tone[i]);
    }
}
