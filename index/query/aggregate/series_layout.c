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
        const SegmentInfo *info = segment_info(snapshot->parts[i].segment);
        if (snapshot->parts[i].hidden && info->first_time < selection->range.to &&
            info->last_time >= selection->range.from)
            query_context_check_segment(context, snapshot->parts[i].segment);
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

Series *series_layout_new_series(const SeriesLayout *layout)
{
    size_t count = layout->buckets.count;
    size_t row_bytes = 2 * sizeof(int64_t) + (layout->tone ? sizeof(ToneSum) : 0);
    size_t edge_bytes = layout->buckets.edges ? sizeof(int64_t) : 0;
    /* If this is refused, the evaluation fails before the pages are touched. */
    resource_tracker_take(sizeof(Series) + count * (row_bytes + edge_bytes));
    Series *series = g_malloc0(sizeof(Series) + count * row_bytes);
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
