#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/commands/share_cells.h"
#include "api/limits.h"
#include "base/error.h"
#include "index/query/series.h"
#include "sink/render/paint.h"
#include "sink/render/plot.h"

enum {
    PLOTTED_VALUES = 6, /* values of a split that are drawn, one in each colour */
    SIDE_BY_SIDE = 8,   /* queries in a table, past which its lines would wrap */
    HEADING_CHARACTERS = 24,
};

#define TIME_COLUMN                                                                                \
    {                                                                                              \
        "time", CELL_TIME, "The start of the bucket"                                               \
    }
#define QUERY_COLUMN                                                                               \
    {                                                                                              \
        "query", CELL_TEXT, "As it was typed"                                                      \
    }
#define PARTIAL_COLUMN                                                                             \
    {                                                                                              \
        "partial", CELL_BOOLEAN, "The bucket has not ended yet"                                    \
    }

static const RowColumn columns[] = {TIME_COLUMN,  QUERY_COLUMN,   SHARE_COLUMNS,
                                    TONE_COLUMNS, PARTIAL_COLUMN, {0}};

typedef struct {
    const char *query;
    Series *series;
} Line;

/* The series of all queries, as lines that share the same buckets. */
typedef struct {
    const QueryRequest *request;
    SeriesOptions options;
    const char *split; /* or NULL */
    GArray *lines;
    Rows *rows;
} Chart;

static void line_clear(void *line)
{
    series_free(((Line *)line)->series);
}

static const Line *line_at(const Chart *chart, size_t index)
{
    return &g_array_index(chart->lines, Line, index);
}

static size_t bucket_count(const Chart *chart)
{
    return chart->lines->len ? line_at(chart, 0)->series->buckets.count : 0;
}

static int64_t bucket_start(const Chart *chart, size_t bucket)
{
    return buckets_start(&line_at(chart, 0)->series->buckets, bucket);
}

static bool is_partial(const Chart *chart, size_t bucket)
{
    return bucket_start(chart, bucket + 1) > chart->request->now;
}

static bool count_query(Chart *chart, size_t query, size_t limit, GError **error)
{
    const QueryRequest *request = chart->request;
    Selection selection = query_request_selection(request, query);
    Line line = {.query = query_text(selection.query)};
    if (!chart->split) {
        line.series = series_count(request->query_context, request->snapshot, &selection,
                                   &chart->options, error);
        if (line.series)
            g_array_append_val(chart->lines, line);
        return line.series != NULL;
    }
    size_t values = 0;
    g_autoptr(GPtrArray) split = series_split(request->query_context, request->snapshot, &selection,
                                              &chart->options, chart->split, limit, &values, error);
    if (!split)
        return false;
    if (split->len < values)
        rows_note(chart->rows, "these are the %u of %zu values of %s with the most hits",
                  split->len, values, chart->split);
    for (guint i = 0; i < split->len; i++) {
        line.series = split->pdata[i];
        g_array_append_val(chart->lines, line);
    }
    g_ptr_array_set_free_func(split, NULL);
    return true;
}

static bool count_all(Chart *chart, size_t limit, GError **error)
{
    for (size_t query = 0; query < chart->request->queries->len; query++) {
        if (!count_query(chart, query, limit, error))
            return false;
        if (chart->lines->len * bucket_count(chart) > LIMIT_RATIO_ROWS)
            return FAIL(
                error, ERROR_USAGE,
                "that makes more than %d rows; use a larger --by, a shorter range or fewer queries",
                LIMIT_RATIO_ROWS);
    }
    return true;
}

/* The heading of the split column. A tag that has the name of another column is headed "value". */
static const char *split_heading(const char *field)
{
    for (const RowColumn *column = columns; column->name; column++)
        if (strcmp(column->name, field) == 0)
            return "value";
    return field;
}

/* Writes a row for each line and bucket. A table leaves out columns that would be the same in every
 * row. */
static bool write_long(const Chart *chart, GError **error)
{
    Rows *rows = chart->rows;
    size_t buckets = bucket_count(chart);
    bool table = rows_style(rows).format == FORMAT_TABLE;
    bool with_query = !table || chart->request->queries->len > 1;
    bool with_partial = !table || (buckets && is_partial(chart, buckets - 1));
    rows_add_column(rows, (RowColumn)TIME_COLUMN);
    if (with_query)
        rows_add_column(rows, (RowColumn)QUERY_COLUMN);
    if (chart->split)
        rows_add_column(rows, (RowColumn){split_heading(chart->split), CELL_TEXT, NULL});
    share_add_columns(rows, chart->options.tone);
    if (with_partial)
        rows_add_column(rows, (RowColumn)PARTIAL_COLUMN);

    for (size_t bucket = 0; bucket < buckets; bucket++) {
        char time[CALENDAR_TEXT_SIZE];
        size_t time_length =
            calendar_format(bucket_start(chart, bucket), chart->request->zone, time);
        for (size_t i = 0; i < chart->lines->len; i++) {
            const Series *series = line_at(chart, i)->series;
            rows_text(rows, (Slice){time, time_length});
            if (with_query)
                rows_text(rows, slice_of(line_at(chart, i)->query));
            if (chart->split)
                rows_text(rows, slice_of(series->value));
            share_write_cells(rows, series->hits[bucket], series->total[bucket],
                              chart->options.tone ? &series->tone[bucket] : NULL);
            if (with_partial)
                rows_boolean(rows, is_partial(chart, bucket));
            if (!rows_end_row(rows, error))
                return false;
        }
    }
    return true;
}

static void add_query_columns(Rows *rows, const char *query, bool tone)
{
    bool cut = g_utf8_strlen(query, -1) > HEADING_CHARACTERS;
    g_autofree char *start = cut ? g_utf8_substring(query, 0, HEADING_CHARACTERS) : g_strdup(query);
    g_autofree char *heading = g_strconcat(start, cut ? "…" : "", NULL);
    rows_add_column(rows, (RowColumn){heading, CELL_INTEGER, NULL});
    rows_add_column(rows, (RowColumn){"ratio", CELL_SHARE, NULL});
    if (tone)
        rows_add_column(rows, (RowColumn){"tone", CELL_NUMBER, NULL});
}

/* Writes a table with a row for each bucket, and columns for each query. */
static bool write_side_by_side(const Chart *chart, GError **error)
{
    Rows *rows = chart->rows;
    size_t buckets = bucket_count(chart);
    bool with_partial = buckets && is_partial(chart, buckets - 1);
    rows_add_column(rows, (RowColumn)TIME_COLUMN);
    rows_add_column(rows, (RowColumn){"total", CELL_INTEGER, NULL});
    for (size_t i = 0; i < chart->lines->len; i++)
        add_query_columns(rows, line_at(chart, i)->query, chart->options.tone);
    if (with_partial)
        rows_add_column(rows, (RowColumn)PARTIAL_COLUMN);

    for (size_t bucket = 0; bucket < buckets; bucket++) {
        rows_time(rows, bucket_start(chart, bucket), chart->request->zone);
        rows_integer(rows, line_at(chart, 0)->series->total[bucket]);
        for (size_t i = 0; i < chart->lines->len; i++) {
            const Series *series = line_at(chart, i)->series;
            rows_integer(rows, series->hits[bucket]);
            rows_number(rows, share_of(series->hits[bucket], series->total[bucket]));
            if (chart->options.tone)
                rows_number(rows, tone_of(series->tone[bucket].sum, series->tone[bucket].scored));
        }
        if (with_partial)
            rows_boolean(rows, is_partial(chart, bucket));
        if (!rows_end_row(rows, error))
            return false;
    }
    return true;
}

static void draw(const Chart *chart, bool tone, Buffer *out)
{
    size_t buckets = bucket_count(chart);
    g_autofree PlotLine *lines = g_new(PlotLine, chart->lines->len);
    g_autofree double *values = g_new(double, chart->lines->len *buckets);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < chart->lines->len; i++) {
        const Series *series = line_at(chart, i)->series;
        for (size_t bucket = 0; bucket < buckets; bucket++)
            values[i * buckets + bucket] =
                tone ? tone_of(series->tone[bucket].sum, series->tone[bucket].scored)
                     : share_of(series->hits[bucket], series->total[bucket]);
        g_ptr_array_add(names, g_strconcat(tone ? "tone of " : "", line_at(chart, i)->query,
                                           chart->split ? " in " : NULL, series->value, NULL));
        lines[i] = (PlotLine){names->pdata[i], values + i * buckets};
    }
    char first[CALENDAR_TEXT_SIZE];
    char last[CALENDAR_TEXT_SIZE];
    calendar_format(bucket_start(chart, 0), chart->request->zone, first);
    calendar_format(bucket_start(chart, buckets - 1), chart->request->zone, last);
    g_autofree char *last_label =
        g_strconcat(last, is_partial(chart, buckets - 1) ? " (partial)" : "", NULL);
    Plot plot = {lines, chart->lines->len, buckets, tone ? CELL_NUMBER : CELL_SHARE,
                 first, last_label};
    plot_draw(&plot, rows_style(chart->rows), out);
}

static bool write_plot(const Chart *chart, GError **error)
{
    g_auto(Buffer) picture = {0};
    if (bucket_count(chart) == 0) {
        text_append(&picture, "There are no stories to plot.\n");
    } else {
        draw(chart, false, &picture);
        if (chart->options.tone) {
            text_append(&picture, "\n");
            draw(chart, true, &picture);
        }
    }
    rows_set_media_type(chart->rows, MEDIA_TEXT);
    return rows_write(chart->rows, text_of(&picture), error);
}

static bool ratio(Call *call, GError **error)
{
    const Arguments *arguments = call->arguments;
    g_auto(QueryRequest) request = {0};
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    Chart chart = {
        .request = &request,
        .options = {.tone = arguments_flag(arguments, "tone")},
        .split = arguments_text(arguments, "split"),
        .lines = lines,
        .rows = call->rows,
    };
    if (!calendar_parse_size(arguments_text(arguments, "by"), &chart.options.by, error))
        return blame_option("by", error);
    const char *rolling = arguments_text(arguments, "rolling");
    if (rolling && !calendar_parse_size(rolling, &chart.options.rolling, error))
        return blame_option("rolling", error);
    if (!query_request_open(call, &request, error))
        return false;
    chart.options.zone = request.zone;
    chart.options.day_start = request.day_start;

    bool plot = arguments_flag(arguments, "plot");
    size_t limit = plot && !arguments_given(arguments, "limit")
                       ? PLOTTED_VALUES
                       : (size_t)arguments_integer(arguments, "limit");
    if (!count_all(&chart, limit, error))
        return false;
    if (plot)
        return write_plot(&chart, error);
    if (bucket_count(&chart) == 0)
        rows_note(call->rows, "there are no stories in the range");
    bool abreast = rows_style(call->rows).format == FORMAT_TABLE && !chart.split &&
                   lines->len > 1 && lines->len <= SIDE_BY_SIDE;
    return abreast ? write_side_by_side(&chart, error) : write_long(&chart, error);
}

static const Parameter parameters[] = {
    {PARAMETER("by", TEXT, "SIZE", "The size of a bucket, such as 10m, 1h, 1d, 1w, 1mo or 1q"),
     .fallback = "1h"},
    TONE_PARAMETER,
    {PARAMETER("rolling", TEXT, "SIZE",
               "Count in each bucket all of this long before its end, such as 24h or 3mo")},
    {PARAMETER("split", TEXT, "FIELD",
               "A series for each value of source, or of a tag, in a column of that name")},
    {PARAMETER("limit", INTEGER, "N", "With --split: only the values with the most hits")},
    {PARAMETER("plot", FLAG, NULL, "Draw the series in place of printing rows"),
     .flags = PARAMETER_DISPLAY | PARAMETER_EXPLICIT},
    {0},
};

const Command ratio_command = {
    .name = "ratio",
    .summary = "The share of stories that match, bucket by bucket",
    .description = "Every bucket in the range has a row. Buckets follow the clock of --tz.",
    .groups = PARAMETER_GROUPS(several_queries_parameters, parameters, query_request_parameters),
    .columns = columns,
    .examples = EXAMPLES({"ratio tesla byd --by 1d --plot", "Compare two queries, day by day"},
                         {"ratio '\"rate cut\"' --from 7d --rolling 24h --tone",
                          "The last week, smoothed, with tone"},
                         {"ratio oil --by 1w --split source --limit 5 --format csv",
                          "The five sources that say it most"}),
    .access = ACCESS_READ,
    .flags = COMMAND_MORE_COLUMNS,
    .handler = ratio,
};
