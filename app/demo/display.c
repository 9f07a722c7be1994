#include "app/demo/display.h"

#include "index/time/calendar.h"
#include "monitor/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* With its heading, the table fits a terminal of 24 lines below the demo's addresses. */
#define WATCHES_SHOWN 12
#define SPARK_HOURS 24
#define TERMINAL_INTERVAL 500
#define PLAIN_INTERVAL 1000
#define PERCENT 100.0

#define CURSOR_UP_AND_ERASE "\r\033[%zuA\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

struct Display {
    Monitor *monitor;
    WatchEngine *engine;
    RowStyle style;
    int64_t last_alert;
    size_t lines; /* of the table that is on the terminal */
    char *shown;  /* the last plain line */
};

static const RowColumn columns[] = {
    {"watch", CELL_TEXT, NULL},
    {"hits", CELL_INTEGER, NULL},
    {"total", CELL_INTEGER, NULL},
    {"ratio", CELL_SHARE, NULL},
    {"tone", CELL_NUMBER, NULL},
    {"last 24 hours", CELL_TEXT, NULL},
    {0},
};

Display *display_new(Monitor *monitor, RowStyle style)
{
    Display *display = g_new0(Display, 1);
    display->monitor = monitor;
    display->engine = monitor_engine(monitor, NULL);
    display->style = style;
    display->style.format = FORMAT_TABLE;
    display->last_alert = watch_engine_stats(display->engine).last_alert;
    return display;
}

void display_free(Display *display)
{
    g_free(display->shown);
    g_free(display);
}

static bool on_terminal(const Display *display)
{
    return display->style.width > 0;
}

int64_t display_interval(const Display *display)
{
    return on_terminal(display) ? TERMINAL_INTERVAL : PLAIN_INTERVAL;
}

static double share(const WatchRow *row)
{
    return row->total ? (double)row->hits / (double)row->total : NAN;
}

static const WatchRow *newest_row(const WatchOverview *overview)
{
    static const WatchRow none = {0};
    return overview->rows ? &overview->rows[OVERVIEW_HOURS - 1] : &none;
}

static char *sparkline(const WatchOverview *overview)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int tallest = G_N_ELEMENTS(bars) - 1;
    if (!overview->rows)
        return NULL;
    const WatchRow *rows = overview->rows + OVERVIEW_HOURS - SPARK_HOURS;
    double peak = G_MINDOUBLE;
    for (size_t i = 0; i < SPARK_HOURS; i++)
        peak = fmax(peak, share(&rows[i]));
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < SPARK_HOURS; i++)
        g_string_append(line, rows[i].total ? bars[lround(share(&rows[i]) / peak * tallest)] : " ");
    return g_string_free(line, false);
}

static bool append_output(void *context, G_GNUC_UNUSED OutputChannel channel, Slice bytes)
{
    g_string_append_len(context, bytes.data, (gssize)bytes.length);
    return true;
}

static void append_table(const Display *display, const GArray *overviews, GString *out)
{
    g_autoptr(Rows) rows = rows_new(display->style, (Output){append_output, out});
    rows_add_columns(rows, columns);
    for (size_t i = 0; i < overviews->len; i++) {
        const WatchOverview *overview = &g_array_index(overviews, WatchOverview, i);
        const WatchRow *row = newest_row(overview);
        g_autofree char *spark = sparkline(overview);
        double tone = row->scored ? (double)row->tone_sum / (double)row->scored / TONE_SCALE : NAN;
        rows_string(rows, overview->watch.name);
        rows_integer(rows, row->hits);
        rows_integer(rows, row->total);
        rows_number(rows, share(row));
        rows_number(rows, round(tone * PERCENT) / PERCENT);
        rows_string(rows, spark);
        rows_end_row(rows, NULL);
    }
    rows_finish(rows, NULL);
}

static void append_ratios(const GArray *overviews, GString *out)
{
    for (size_t i = 0; i < overviews->len; i++) {
        const WatchOverview *overview = &g_array_index(overviews, WatchOverview, i);
        if (newest_row(overview)->total)
            g_string_append_printf(out, "%s %s %.1f%%", i ? "," : ":", overview->watch.name,
                                   share(newest_row(overview)) * PERCENT);
    }
    g_string_append_c(out, '\n');
}

static void append_heading(const Display *display, const GArray *overviews, const char *state,
                           GString *out)
{
    g_auto(MonitorStatus) status = {0};
    monitor_status(display->monitor, &status);
    g_string_append_printf(out, "%" PRIu64 " stories (%s)", status.store.stories, state);
    const WatchOverview *first = &g_array_index(overviews, WatchOverview, 0);
    if (!overviews->len || !newest_row(first)->total)
        return;
    char hour[CALENDAR_TEXT_SIZE];
    calendar_format(first->time, NULL, hour);
    g_string_append_printf(out, "; ratios for the hour from %s", hour);
}

static void append_alerts(Display *display, GString *out)
{
    g_autoptr(GPtrArray) alerts = watch_engine_alerts(display->engine, display->last_alert);
    for (size_t i = 0; i < alerts->len; i++) {
        const Alert *alert = g_ptr_array_index(alerts, i);
        g_string_append_printf(
            out, "Alert: %s has %" PRId64 " stories in %d h from %d sources; %.1f were expected\n",
            alert->watch, alert->tally.hits, alert->hours, alert->sources, alert->expected);
        display->last_alert = alert->id;
    }
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const WatchOverview *)left)->watch.name,
                  ((const WatchOverview *)right)->watch.name);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

bool display_update(Display *display, const char *state)
{
    g_autoptr(GArray) overviews = watch_engine_overview(
        display->engine, &(OverviewRequest){.limit = WATCHES_SHOWN, .with_rows = true});
    g_array_sort(overviews, by_name);
    g_autoptr(GString) out = g_string_new(NULL);
    if (display->lines)
        g_string_append_printf(out, CURSOR_UP_AND_ERASE, display->lines);
    append_alerts(display, out);

    g_autoptr(GString) body = g_string_new(NULL);
    append_heading(display, overviews, state, body);
    if (on_terminal(display)) {
        g_string_append(body, "\n\n");
        append_table(display, overviews, body);
        display->lines = count_lines(body->str);
        g_string_append_printf(out, WRAP_OFF "%s" WRAP_ON, body->str);
    } else {
        append_ratios(overviews, body);
        if (g_strcmp0(body->str, display->shown) != 0)
            g_string_append(out, body->str);
        g_free(display->shown);
        display->shown = g_strdup(body->str);
    }
    return fputs(out->str, stdout) != EOF && fflush(stdout) == 0;
}
