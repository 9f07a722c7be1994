#include "index/query/series.h"

#include "index/limits.h"
#include "index/query/aggregate/distinct.h"
#include "index/query/aggregate/series_collector.h"
#include "index/query/aggregate/split_collector.h"
#include "index/query/match/fields.h"

TimeRange series_range(const Snapshot *snapshot, TimeRange range)
{
    if (range.from != TIME_NO_START && range.to != TIME_NO_END)
        return range;
    TimeRange data = snapshot_times(snapshot);
    range.from = range.from == TIME_NO_START ? data.from : range.from;
    range.to = range.to == TIME_NO_END ? data.to : range.to;
    return range.from < range.to ? range : (TimeRange){0, 0};
}

Series *series_count(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error)
{
    g_auto(SeriesLayout) layout;
    g_autoptr(Series) series = NULL;
    series_layout_init(&layout, context, snapshot, selection, options,
                       series_range(snapshot, selection->range));
    Aggregation counting = {&series_collector, &layout, snapshot, &layout.selection,
                            layout.tone ? SELECT_TOTALS : SELECT_COUNTS};
    if (options->distinct)
        series = distinct_count(context, snapshot, &layout);
    else
        aggregation_run(&counting, context, (void *)&series);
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

GPtrArray *series_split(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const SeriesOptions *options, const char *field, size_t limit,
                        size_t *values, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(field, -1);
    g_autofree char *name = g_utf8_strdown(valid, -1);
    field_check(context, snapshot, slice_of(name));
    g_auto(SeriesLayout) layout;
    series_layout_init(&layout, context, snapshot, selection, options,
                       series_range(snapshot, selection->range));

    /* The values are ranked first, so that thousands of sources need not each have a series. */
    g_autoptr(GPtrArray) ranked = NULL;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
    Aggregation ranking = {&field_value_collector, name, snapshot, selection, SELECT_TOTALS};
    if (aggregation_run(&ranking, context, (void *)&ranked)) {
        if (values)
            *values = ranked->len;
        if (options->distinct)
            distinct_rank_values(context, snapshot, &layout, slice_of(name), ranked);
        Split split = {&layout, slice_of(name), (const FieldValue *const *)ranked->pdata,
                       limit ? MIN(limit, ranked->len) : ranked->len};
        if (split.count * layout.buckets.count > LIMIT_BUCKETS)
            query_context_fail(context, ERROR_USAGE,
                               "%zu values of %zu buckets each make more than %d rows; "
                               "use larger buckets, a shorter range or fewer values",
                               split.count, layout.buckets.count, LIMIT_BUCKETS);
        Aggregation counting = {&split_collector, &split, snapshot, &layout.selection,
                                SELECT_TOTALS};
        if (options->distinct)
            distinct_split(context, snapshot, &split, all);
        else
            aggregation_run(&counting, context, all);
    }
    return query_context_finish(context, error) ? g_steal_pointer(&all) : NULL;
}
