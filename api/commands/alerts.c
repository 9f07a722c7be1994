/* `alerts` lists the alerts that were raised, and `spikes` those that a query would have raised. */
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/options/watches.h"
#include "api/options/zone.h"
#include "monitor/monitor.h"

static const RowColumn columns[] = {
    {"id", CELL_INTEGER, "It rises with each alert"},
    {"watch", CELL_TEXT, "The watch's name"},
    {"time", CELL_TIME, "The hour in which it fired"},
    {"fired_at", CELL_TIME, "The time of the story that set it off"},
    {"kind", CELL_TEXT, "spike, tone or story"},
    {"escalation", CELL_TEXT, "Why it fired again within the quiet day: grew, turned or null"},
    {"query", CELL_TEXT, "The query, as it was then"},
    {"where", CELL_TEXT, "What it was narrowed to, or null"},
    {"hours", CELL_INTEGER,
     "The window, which ends with that hour: 1, 6 or 24, or what holds a batch"},
    {"hits", CELL_INTEGER, "Stories that match in the window"},
    {"total", CELL_INTEGER, "All stories in the window"},
    {"expected", CELL_NUMBER, "The hits that the 28 days before foretold"},
    {"surprise", CELL_NUMBER, "-log10 of the chance of so many"},
    {"tone", CELL_NUMBER, "The hits' mean tone, -1 to 1"},
    {"scored", CELL_INTEGER, "The hits that have a tone"},
    {"negative", CELL_INTEGER, "Those of them that are negative"},
    {"expected_negative", CELL_NUMBER, "How many would usually be negative"},
    {"sources", CELL_INTEGER, "How many sources they came from"},
    {"stories", CELL_ARRAY, "The leading ones: time, title, source, url"},
    {0},
};

/* A spike that is found afterwards has no id and no watch. */
#define SPIKE_COLUMNS (columns + 2)

/* The columns of a table, which are few enough to fit a terminal's line. */
static const RowColumn table_columns[] = {
    {"fired_at", CELL_TIME, NULL}, {"query", CELL_TEXT, NULL},   {"kind", CELL_TEXT, NULL},
    {"hours", CELL_INTEGER, NULL}, {"hits", CELL_INTEGER, NULL}, {"expected", CELL_NUMBER, NULL},
    {"tone", CELL_NUMBER, NULL},   {"story", CELL_TEXT, NULL},   {0},
};

static bool write_alerts(const Call *call, const GPtrArray *alerts, GTimeZone *zone, GError **error)
{
    bool table = rows_style(call->rows).format == FORMAT_TABLE;
    const RowColumn *shown = table ? table_columns : arguments_command(call->arguments)->columns;
    rows_add_columns(call->rows, shown);
    for (guint i = 0; i < alerts->len; i++) {
        const Alert *alert = alerts->pdata[i];
        json_auto_t *row = alert_to_json(alert, zone);
        json_object_set_new(row, "story",
                            value_text(alert->story_count ? alert->stories[0].title : NULL));
        if (table && alert->escalation)
            json_object_set_new(row, "kind",
                                json_sprintf("%s, %s", alert_kind_name(alert->kind),
                                             alert_escalation_name(alert->escalation)));
        if (!rows_from_object(call->rows, shown, row, error))
            return false;
    }
    return true;
}

static gint compare_times(gconstpointer a, gconstpointer b)
{
    int64_t first = (*(const Alert *const *)a)->fired_at;
    int64_t second = (*(const Alert *const *)b)->fired_at;
    return (first > second) - (first < second);
}

static bool spikes(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    Sensitivity sensitivity;
    g_auto(Alerting) alerting = {0};
    if (!alerting_parse(&alerting, arguments_list(call->arguments, "alert"), NULL, NULL, error) ||
        !sensitivity_parse(arguments_text(call->arguments, "sensitivity"), &sensitivity, error) ||
        !query_request_open(call, &request, error))
        return false;
    g_autoptr(GPtrArray) all = alert_array_new();
    for (size_t query = 0; query < request.queries->len; query++) {
        Selection selection = query_request_selection(&request, query);
        g_autoptr(GPtrArray) found = spikes_find(request.query_context, request.snapshot,
                                                 &selection, alerting.rules, sensitivity, error);
        if (!found)
            return false;
        for (guint i = 0; i < found->len; i++)
            g_ptr_array_add(all, alert_ref(found->pdata[i]));
    }
    g_ptr_array_sort(all, compare_times);
    int64_t limit = arguments_integer(call->arguments, "limit");
    if (limit && limit < all->len)
        g_ptr_array_remove_range(all, 0, all->len - (guint)limit);
    return write_alerts(call, all, request.zone, error);
}

static const Parameter spikes_parameters[] = {
    {PARAMETER("sensitivity", TEXT, "LEVEL",
               "How readily they are found: low, normal, high or a number"),
     .fallback = "normal"},
    {PARAMETER("limit", INTEGER, "N", "Only the newest so many"), .flags = PARAMETER_EXPLICIT},
    {0},
};

const Command spikes_command = {
    .name = "spikes",
    .summary = "The alerts that queries would have raised",
    .groups = PARAMETER_GROUPS(several_queries_parameters, rule_parameters, spikes_parameters,
                               query_request_parameters),
    .columns = SPIKE_COLUMNS,
    .examples =
        EXAMPLES({"spikes tesla netflix --from 2022", "Try two watches on the past"},
                 {"spikes boeing --alert tone", "Only the times when its news was unusually bad"}),
    .access = ACCESS_READ,
    .handler = spikes,
};

static bool alerts(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    WatchEngine *engine =
        zone_from(call->arguments, &zone, error) ? monitor_engine(call->monitor, error) : NULL;
    if (!engine)
        return false;
    g_autoptr(GPtrArray) kept =
        watch_engine_alerts(engine, arguments_integer(call->arguments, "after"));
    /* A poller goes on from the newest id, so it would never see what a default limit left out. */
    bool wants_all =
        arguments_given(call->arguments, "after") && !arguments_given(call->arguments, "limit");
    int64_t limit = wants_all ? 0 : arguments_integer(call->arguments, "limit");
    g_autoptr(GPtrArray) newest = g_ptr_array_new();
    for (guint left = kept->len; left && (limit == 0 || newest->len < limit); left--)
        g_ptr_array_add(newest, kept->pdata[left - 1]);
    return write_alerts(call, newest, zone, error);
}

static const Parameter alerts_parameters[] = {
    {PARAMETER("after", INTEGER, "ID", "All those raised after this one, unless --limit is given")},
    {PARAMETER("limit", INTEGER, "N", "How many to show; 0 for all that are kept"),
     .fallback = "100"},
    {0},
};

const Command alerts_command = {
    .name = "alerts",
    .summary = "The alerts that the watches have raised, newest first",
    .groups = PARAMETER_GROUPS(alerts_parameters, zone_parameters),
    .columns = columns,
    .examples = EXAMPLES({"alerts --limit 10", "The last ten"}),
    .access = ACCESS_READ,
    .handler = alerts,
};
