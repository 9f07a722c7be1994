#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/series_request.h"
#include "api/commands/share_cells.h"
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
#define PARTIAL_COLUMN                                                                             \
    {                                                                                              \
        "partial", CELL_BOOLEAN, "The bucket has not ended yet"                                    \
    }

static const RowColumn columns[] = {TIME_COLUMN,  NAME_COLUMN,    QUERY_COLUMN, SHARE_COLUMNS,
                                    TONE_COLUMNS, PARTIAL_COLUMN, {0}};

static int64_t bucket_start(const SeriesRequest *chart, size_t bucket)
{
    return buckets_start(&series_request_at(chart, 0)->series->buckets, bucket);
}

static bool is_partial(const SeriesRequest *chart, size_t bucket)
{
    return bucket_start(chart, bucket + 1) > chart->request.now;
}

/* Writes a row for each series and bucket. A table leaves out `partial` if no bucket is. */
static bool write_long(SeriesRequest *chart, const Call *call, GError **error)
{
    Rows *rows = call->rows;
    size_t buckets = series_request_bucket_count(chart);
    bool with_partial =
        rows_style(rows).format != FORMAT_TABLE || (buckets && is_partial(chart, buckets - 1));
    rows_add_column(rows, (RowColumn)TIME_COLUMN);
    series_request_add_columns(chart, call);
    if (with_partial)
        rows_add_column(rows, (RowColumn)PARTIAL_COLUMN);

    for (size_t bucket = 0; bucket < buckets; bucket++) {
        char time[CALENDAR_TEXT_SIZE];
        size_t time_length =
            calendar_format(bucket_start(chart, bucket), chart->request.zone, time);
        for (size_t i = 0; i < chart->all->len; i++) {
            rows_text(rows, (Slice){time, time_length});
            series_request_write_cells(chart, i, bucket, rows);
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
static bool write_side_by_side(const SeriesRequest *chart, Rows *rows, GError **error)
{
    size_t buckets = series_request_bucket_count(chart);
    bool with_partial = buckets && is_partial(chart, buckets - 1);
    rows_add_column(rows, (RowColumn)TIME_COLUMN);
    rows_add_column(rows, (RowColumn){"total", CELL_INTEGER, NULL});
    for (size_t i = 0; i < chart->all->len; i++)
        add_query_columns(rows, series_request_at(chart, i)->name, chart->options.tone);
    if (with_partial)
        rows_add_column(rows, (RowColumn)PARTIAL_COLUMN);

    for (size_t bucket = 0; bucket < buckets; bucket++) {
        rows_time(rows, bucket_start(chart, bucket), chart->request.zone);
        rows_integer(rows, series_request_at(chart, 0)->series->total[bucket]);
        for (size_t i = 0; i < chart->all->len; i++) {
            const Series *series = series_request_at(chart, i)->series;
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

static void draw(const SeriesRequest *chart, bool tone, RowStyle style, Buffer *out)
{
    size_t buckets = series_request_bucket_count(chart);
    g_autofree PlotLine *lines = g_new(PlotLine, chart->all->len);
    g_autofree double *values = g_new(double, chart->all->len *buckets);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < chart->all->len; i++) {
        const Series *series = series_request_at(chart, i)->series;
        for (size_t bucket = 0; bucket < buckets; bucket++)
            values[i * buckets + bucket] =
                tone ? tone_of(series->tone[bucket].sum, series->tone[bucket].scored)
                     : share_of(series->hits[bucket], series->total[bucket]);
        g_ptr_array_add(names,
                        g_strconcat(tone ? "tone of " : "", series_request_at(chart, i)->name,
                                    chart->split ? " in " : NULL, series->value, NULL));
        lines[i] = (PlotLine){names->pdata[i], values + i * buckets};
    }
    char first[CALENDAR_TEXT_SIZE];
    char last[CALENDAR_TEXT_SIZE];
    calendar_format(bucket_start(chart, 0), chart->request.zone, first);
    calendar_format(bucket_start(chart, buckets - 1), chart->request.zone, last);
    g_autofree char *last_label =
        g_strconcat(last, is_partial(chart, buckets - 1) ? " (partial)" : "", NULL);
    Plot plot = {lines, chart->all->len, buckets, tone ? CELL_NUMBER : CELL_SHARE,
                 first, last_label};
    plot_draw(&plot, style, out);
}

static bool write_plot(const SeriesRequest *chart, Rows *rows, GError **error)
{
    g_auto(Buffer) picture = {0};
    if (series_request_bucket_count(chart) == 0) {
        text_append(&picture, "There are no stories to plot.\n");
    } else {
        draw(chart, false, rows_style(rows), &picture);
        if (chart->options.tone) {
            text_append(&picture, "\n");
            draw(chart, true, rows_style(rows), &picture);
        }
    }
    rows_set_media_type(rows, MEDIA_TEXT);
    return rows_write(rows, text_of(&picture), error);
}

static bool ratio(Call *call, GError **error)
{
    const Arguments *arguments = call->arguments;
    g_auto(SeriesRequest) chart = {0};
    if (!calendar_parse_size(arguments_text(arguments, "by"), &chart.options.by, error))
        return blame_option("by", error);
    const char *rolling = arguments_text(arguments, "rolling");
    if (rolling && !calendar_parse_size(rolling, &chart.options.rolling, error))
        return blame_option("rolling", error);

    bool plot = arguments_flag(arguments, "plot");
    size_t limit = plot && !arguments_given(arguments, "limit")
                       ? PLOTTED_VALUES
                       : (size_t)arguments_integer(arguments, "limit");
    if (!series_request_count(call, &chart, limit, error))
        return false;
    if (plot)
        return write_plot(&chart, call->rows, error);
    if (series_request_bucket_count(&chart) == 0 && (chart.all->len > 0 || chart.split))
        rows_note(call->rows, "there are no stories in the range");
    bool abreast = rows_style(call->rows).format == FORMAT_TABLE && !chart.has_own_totals &&
                   chart.all->len > 1 && chart.all->len <= SIDE_BY_SIDE;
    return abreast ? write_side_by_side(&chart, call->rows, error)
                   : write_long(&chart, call, error);
}

static const Parameter parameters[] = {
    {PARAMETER("by", TEXT, "SIZE", "The size of a bucket, such as 10m, 1h, 1d, 1w, 1mo or 1q"),
     .fallback = "1h"},
    {PARAMETER("rolling", TEXT, "SIZE",
               "Count in each bucket all of this long before its end, such as 24h or 3mo")},
    {PARAMETER("plot", FLAG, NULL, "Draw the series in place of printing rows"),
     .flags = PARAMETER_DISPLAY | PARAMETER_EXPLICIT},
    {0},
};

const Command ratio_command = {
    .name = "ratio",
    .summary = "The share of stories that match, bucket by bucket",
    .description = "Every bucket in the range has a row. Buckets follow the clock of --tz.",
    .groups = PARAMETER_GROUPS(series_request_parameters, parameters, query_request_parameters),
    .columns = columns,
    .examples = EXAMPLES({"ratio tesla byd --by 1d --plot", "Compare two queries, day by day"},
                         {"ratio '\"rate cut\"' --from 7d --rolling 24h --tone",
                          "The last week, smoothed, with tone"},
                         {"ratio oil --by 1w --split source --limit 5 --format csv",
                          "The five sources that say it most"},
                         {"ratio --watches --by 1d --tz America/New_York --day-starts 16:00",
                          "Every watch, from one close of the market to the next"}),
    .access = ACCESS_READ,
    .flags = COMMAND_MORE_COLUMNS,
    .handler = ratio,
};
