#include "index/query/aggregate/distinct.h"

#include "index/query/aggregate/distinct_collector.h"

/* Shorter buckets are counted this long a stretch at a time. Less would save memory, but each
 * segment would be opened more often. */
#define STRETCH_MS (7 * DAY_MS)

/* Visits the different titles of the layout's buckets, from number `first` on. */
static void visit_titles(QueryContext *context, const Snapshot *snapshot, const Split *split,
                         size_t first, DistinctVisitor visitor)
{
    const SeriesLayout *layout = split->layout;
    const Buckets *buckets = &layout->buckets;
    if (layout->selection.query->corpus == CORPUS_NGRAMS)
        query_context_fail(context, ERROR_USAGE,
                           "n-grams cannot answer this: they have no titles to tell copies by");
    g_auto(CountTable) values;
    count_table_init(&values, 0);
    for (size_t i = 0; i < split->count; i++)
        count_table_add_text(&values, slice_of(split->values[i]->term), context);
    DistinctRequest request = {buckets, layout->tone, split->field, &values};
    Selection stretch = layout->selection;
    Aggregation counting = {&distinct_collector, &request, snapshot, &stretch, SELECT_TOTALS};
    TimeRange data = series_range(snapshot, TIME_RANGE_ALL);
    for (size_t end = 0; first < buckets->count && !context->failure; first = end) {
        int64_t from = buckets_start(buckets, first);
        end = MAX(first + 1, buckets_find(buckets, from + STRETCH_MS));
        stretch.range = (TimeRange){MAX(from, layout->selection.range.from),
                                    MIN(buckets_start(buckets, end), layout->selection.range.to)};
        if (stretch.range.from < data.to && stretch.range.to > data.from)
            aggregation_run(&counting, context, &visitor);
    }
}

static void add_to_series(const DistinctTitle *title, void *all)
{
    const Series *series = ((Series **)all)[title->value];
    series->total[title->bucket]++;
    series->hits[title->bucket] += title->hit;
    if (series->tone)
        tone_sum_add(&series->tone[title->bucket], tone_mean_score(title->tone_sum, title->scored));
}

Series *distinct_count(QueryContext *context, const Snapshot *snapshot, const SeriesLayout *layout)
{
    if (context->failure)
        return NULL;
    Series *series = series_layout_new_series(layout);
    if (query_context_check(context))
        visit_titles(context, snapshot, &(Split){.layout = layout}, 0,
                     (DistinctVisitor){add_to_series, (void *)&series});
    if (!context->failure)
        series_layout_finish_series(layout, series);
    return series;
}

static void add_to_value(const DistinctTitle *title, void *values)
{
    FieldValue *value = ((FieldValue **)values)[title->value];
    value->total++;
    value->hits += title->hit;
}

void distinct_rank_values(QueryContext *context, const Snapshot *snapshot,
                          const SeriesLayout *layout, Slice field, GPtrArray *values)
{
    for (guint i = 0; i < values->len; i++) {
        FieldValue *value = values->pdata[i];
        value->hits = value->total = 0;
    }
    SeriesLayout without_tone = *layout;
    without_tone.tone = false;
    Split split = {&without_tone, field, (const FieldValue *const *)values->pdata, values->len};
    visit_titles(context, snapshot, &split, layout->lead,
                 (DistinctVisitor){add_to_value, (void *)values->pdata});
    field_values_rank(values);
}

void distinct_split(QueryContext *context, const Snapshot *snapshot, const Split *split,
                    GPtrArray *all)
{
    for (size_t i = 0; i < split->count && query_context_check(context); i++)
        g_ptr_array_add(all, series_layout_new_series(split->layout));
    visit_titles(context, snapshot, split, 0, (DistinctVisitor){add_to_series, (void *)all->pdata});
    for (size_t i = 0; i < split->count && !context->failure; i++) {
        Series *series = all->pdata[i];
        series_layout_finish_series(split->layout, series);
        series->value = g_strdup(split->values[i]->spelling);
    }
}
