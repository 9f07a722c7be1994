#include "index/query/aggregate/distinct.h"

#include "index/query/aggregate/distinct_collector.h"
#include "index/query/parallel.h"
#include "index/store/shards.h"

/* Shorter buckets are counted this long a stretch at a time. Less would save memory, but each
 * segment would be opened more often. */
#define STRETCH_MS (7 * DAY_MS)

enum {
    TASKS_PER_THREAD = 16
};

typedef struct {
    Aggregation counting;
    DistinctVisitor visitor;
    Buffer ranges; /* the TimeRange of each stretch */
    size_t tasks;
} Stretches;

static void count_stretch(QueryContext *context, size_t number, Stretches *stretches)
{
    Selection selection = *stretches->counting.selection;
    selection.range = BUFFER_ITEMS(&stretches->ranges, TimeRange)[number];
    Aggregation counting = stretches->counting;
    counting.selection = &selection;
    aggregation_run(&counting, context, &stretches->visitor);
}

/* A task takes consecutive stretches, so that few segments have their forms hashed by two threads.
 */
static void count_stretches(Worker *worker, size_t task, void *data)
{
    const Stretches *stretches = data;
    size_t count = BUFFER_COUNT(&stretches->ranges, TimeRange);
    for (size_t i = count * task / stretches->tasks; i < count * (task + 1) / stretches->tasks; i++)
        count_stretch(worker->context, i, data);
}

/* Visits the different titles of the layout's buckets, from number `first` on. Stretches share no
 * titles, so they are counted side by side, and different buckets may be visited at once. */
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
    Stretches stretches = {
        {&distinct_collector, &request, snapshot, &layout->selection, SELECT_TOTALS},
        .visitor = visitor};
    TimeRange data = series_range(snapshot, TIME_RANGE_ALL);
    for (size_t end = 0; first < buckets->count && !context->failure; first = end) {
        int64_t from = buckets_start(buckets, first);
        end = MAX(first + 1, buckets_find(buckets, from + STRETCH_MS));
        TimeRange range = {MAX(from, layout->selection.range.from),
                           MIN(buckets_start(buckets, end), layout->selection.range.to)};
        if (range.from < data.to && range.to > data.from)
            BUFFER_PUSH(&stretches.ranges, TimeRange, range);
    }
    /* The shards' owners do the work of a sharded snapshot, and have their own threads. */
    size_t most = snapshot_shards(snapshot) ? 1 : TASKS_PER_THREAD * parallel_width(context);
    stretches.tasks = MIN(BUFFER_COUNT(&stretches.ranges, TimeRange), most);
    parallel_run(context, &(ParallelLoop){stretches.tasks, count_stretches, .data = &stretches});
    buffer_clear(&stretches.ranges);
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
    __atomic_fetch_add(&value->total, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&value->hits, title->hit, __ATOMIC_RELAXED);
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
