#include "api/commands/series_request.h"

#include "api/commands/share_cells.h"
#include "api/limits.h"
#include "base/error.h"
#include "monitor/monitor.h"
#include "window/watch/references.h"

const Parameter series_request_parameters[] = {
    {PARAMETER("q", TEXT, "QUERY", QUERY_HELP),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED | PARAMETER_REPEATED,
     .unless = "watches|watch"},
    {PARAMETER("watches", FLAG, NULL, "Count every watch, with its name in a column"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("watch", TEXT, "NAME", "Count this watch, with its name in a column"),
     .flags = PARAMETER_REPEATED | PARAMETER_EXPLICIT},
    TONE_PARAMETER,
    {PARAMETER("distinct", FLAG, NULL,
               "Count the copies of a title in a bucket once, in hits and total")},
    {PARAMETER("split", TEXT, "FIELD",
               "Count each value of source, or of a tag, apart, in a column of that name")},
    {PARAMETER("limit", INTEGER, "N", "With --split: only the values with the most hits")},
    {0},
};

typedef struct {
    SeriesRequest *request;
    const char *const *queries;
    size_t limit;
    size_t split_values; /* how many values the first selection had, before the limit */
    size_t shown_values;
} SeriesCounting;

static void named_series_clear(void *named)
{
    series_free(((NamedSeries *)named)->series);
}

static bool count_split(SeriesCounting *counting, const Selection *selection, NamedSeries named,
                        GError **error)
{
    const SeriesRequest *request = counting->request;
    size_t values = 0;
    g_autoptr(GPtrArray) split =
        series_split(request->request.query_context, request->request.snapshot, selection,
                     &request->options, request->split, counting->limit, &values, error);
    if (!split)
        return false;
    if (request->all->len == 0) {
        counting->split_values = values;
        counting->shown_values = split->len;
    }
    for (guint i = 0; i < split->len; i++) {
        named.series = split->pdata[i];
        g_array_append_val(request->all, named);
    }
    g_ptr_array_set_free_func(split, NULL);
    return true;
}

static bool count_whole(const SeriesRequest *request, const Selection *selection, NamedSeries named,
                        GError **error)
{
    named.series = series_count(request->request.query_context, request->request.snapshot,
                                selection, &request->options, error);
    if (named.series)
        g_array_append_val(request->all, named);
    return named.series != NULL;
}

static bool count_selection(SeriesCounting *counting, const Selection *selection, NamedSeries named,
                            GError **error)
{
    const SeriesRequest *request = counting->request;
    if (!(request->split ? count_split(counting, selection, named, error)
                         : count_whole(request, selection, named, error)))
        return false;
    /* Without --split every watch is one series, so the first tells whether all will fit. */
    size_t series =
        MAX(request->all->len, request->watches && !request->split ? request->watches->len : 0);
    if (series * series_request_bucket_count(request) > LIMIT_RATIO_ROWS)
        return FAIL(
            error, ERROR_USAGE,
            "that makes more than %d rows; use a larger --by, a shorter range or fewer queries",
            LIMIT_RATIO_ROWS);
    return true;
}

static bool count_watch(SeriesCounting *counting, const Watch *watch, GError **error)
{
    const QueryRequest *request = &counting->request->request;
    Corpus corpus = query_corpus(request->queries->pdata[0]);
    const char *where = request->where ? query_text(request->where) : NULL;
    g_auto(ParsedWatch) parsed = {0};
    if (!parsed_watch_init(&parsed, watch, where, corpus, error))
        return false;
    counting->request->has_own_totals |= watch->where != NULL;
    Selection selection = {parsed.query, parsed.where, request->range};
    return count_selection(counting, &selection, (NamedSeries){watch->name, watch->query, NULL},
                           error);
}

static bool count_all(void *data, GError **error)
{
    SeriesCounting *counting = data;
    const SeriesRequest *request = counting->request;
    const char *const *queries = counting->queries;
    g_array_set_size(request->all, 0);
    for (size_t i = 0; queries[i]; i++) {
        Selection selection = query_request_selection(&request->request, i);
        if (!count_selection(counting, &selection, (NamedSeries){queries[i], queries[i], NULL},
                             error))
            return false;
    }
    for (guint i = 0; request->watches && i < request->watches->len; i++) {
        const Watch *watch = request->watches->pdata[i];
        if (!count_watch(counting, watch, error)) {
            g_prefix_error(error, "watch '%s': ", watch->name);
            return false;
        }
    }
    return true;
}

static bool read_watches(const Call *call, SeriesRequest *request, GError **error)
{
    const char *const *names = arguments_list(call->arguments, "watch");
    if (!names[0] && !arguments_flag(call->arguments, "watches"))
        return true;
    request->watches = watch_list_read_named(monitor_directory(call->monitor), names, error);
    if (request->watches && request->watches->len == 0)
        rows_note(call->rows, "there are no watches; `tidings watch add` makes one");
    return request->watches != NULL;
}

bool series_request_count(Call *call, SeriesRequest *request, size_t limit, GError **error)
{
    const Arguments *arguments = call->arguments;
    if (!query_request_read(call, &request->request, error) || !read_watches(call, request, error))
        return false;
    request->options.zone = request->request.zone;
    request->options.day_start = request->request.day_start;
    request->options.tone = arguments_flag(arguments, "tone");
    request->options.distinct = arguments_flag(arguments, "distinct");
    request->split = arguments_text(arguments, "split");
    request->has_own_totals = request->split != NULL;
    request->all = g_array_new(FALSE, FALSE, sizeof(NamedSeries));
    g_array_set_clear_func(request->all, named_series_clear);
    SeriesCounting counting = {request, arguments_list(arguments, "q"), .limit = limit};
    bool sharded = !request->watches || request->watches->len <= LIMIT_SHARDED_SERIES;
    if (!query_request_evaluate(call, &request->request, sharded, count_all, &counting, error))
        return false;
    if (counting.shown_values < counting.split_values)
        rows_note(call->rows, "these are the %zu of %zu values of %s with the most hits",
                  counting.shown_values, counting.split_values, request->split);
    return true;
}

void series_request_clear(SeriesRequest *request)
{
    g_clear_pointer(&request->all, g_array_unref);
    g_clear_pointer(&request->watches, g_ptr_array_unref);
    query_request_clear(&request->request);
}

size_t series_request_bucket_count(const SeriesRequest *request)
{
    return request->all->len ? series_request_at(request, 0)->series->buckets.count : 0;
}

/* A tag that has the name of another column is headed "value". */
static const char *split_heading(const SeriesRequest *request, const RowColumn *columns)
{
    if (!request->watches && g_str_equal(request->split, "name"))
        return request->split;
    for (const RowColumn *column = columns; column->name; column++)
        if (g_str_equal(column->name, request->split))
            return "value";
    return request->split;
}

void series_request_add_columns(SeriesRequest *request, const Call *call)
{
    Rows *rows = call->rows;
    bool several = request->request.queries->len > 1;
    /* The row of `count` for one query needs nothing to tell it from others. */
    bool has_buckets = request->options.by.milliseconds || request->options.by.months;
    bool is_one_row = !has_buckets && !several && !request->watches && !request->split;
    request->writes_query =
        rows_style(rows).format == FORMAT_TABLE ? several && !request->watches : !is_one_row;
    if (request->watches)
        rows_add_column(rows, (RowColumn)NAME_COLUMN);
    if (request->writes_query)
        rows_add_column(rows, (RowColumn)QUERY_COLUMN);
    if (request->split) {
        const char *heading = split_heading(request, arguments_command(call->arguments)->columns);
        rows_add_column(rows, (RowColumn){heading, CELL_TEXT, NULL});
    }
    share_add_columns(rows, request->options.tone);
}

void series_request_write_cells(const SeriesRequest *request, size_t index, size_t bucket,
                                Rows *rows)
{
    const NamedSeries *named = series_request_at(request, index);
    const Series *series = named->series;
    bool tone = request->options.tone;
    if (request->watches)
        rows_name(rows, slice_of(named->name));
    if (request->writes_query)
        rows_text(rows, slice_of(named->query));
    if (request->split)
        rows_text(rows, slice_of(series->value));
    if (series->buckets.count == 0)
        share_write_cells(rows, 0, 0, tone ? &(ToneSum){0} : NULL);
    else
        share_write_cells(rows, series->hits[bucket], series->total[bucket],
                          tone ? &series->tone[bucket] : NULL);
}
