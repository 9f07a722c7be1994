#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/options/zone.h"
#include "monitor/monitor.h"
#include "monitor/status.h"

static const RowColumn columns[] = {
    {"name", CELL_TEXT, "The watch"},
    {"query", CELL_TEXT, "What it counts"},
    {"where", CELL_TEXT, "What narrows it, or null"},
    {"time", CELL_TIME, "The hour of the newest story"},
    {"hits", CELL_INTEGER, "In the 24 hours that end with that hour"},
    {"total", CELL_INTEGER, "Likewise"},
    {"ratio", CELL_SHARE, "Likewise"},
    {"tone", CELL_NUMBER, "Likewise"},
    {"hours", CELL_INTEGER, "The most unusual window: 1, 6 or 24; 0 during the warm-up"},
    {"recent", CELL_INTEGER, "The hits in that window"},
    {"expected", CELL_NUMBER, "The hits that were expected in it"},
    {"surprise", CELL_NUMBER, "-log10 of the chance of so many"},
    {"loading", CELL_BOOLEAN, "It is still being counted, so it has no tone or window yet"},
    {"error", CELL_TEXT, "Why it could not be counted, or null"},
    {"sparkline", CELL_ARRAY, "With --sparkline: [hits, total] for each of 168 hours"},
    {0},
};

/* The columns of a table, which are few enough to fit a terminal's line. */
static const RowColumn table_columns[] = {
    {"name", CELL_TEXT, NULL},       {"hits", CELL_INTEGER, NULL}, {"total", CELL_INTEGER, NULL},
    {"ratio", CELL_SHARE, NULL},     {"tone", CELL_NUMBER, NULL},  {"surprise", CELL_NUMBER, NULL},
    {"loading", CELL_BOOLEAN, NULL}, {"error", CELL_TEXT, NULL},   {0},
};

static json_t *describe_sparkline(const WatchRow *rows)
{
    json_t *hours = rows ? json_array() : json_null();
    for (size_t i = 0; rows && i < OVERVIEW_HOURS; i++)
        json_array_append_new(
            hours, json_pack("[II]", (json_int_t)rows[i].hits, (json_int_t)rows[i].total));
    return hours;
}

/* Numbers that are not known stay null, since zeros would pass for real ones. */
static void add_numbers(json_t *row, const WatchOverview *watch, GTimeZone *zone)
{
    const WatchRow *day = &watch->day;
    if (!watch->has_counts)
        return;
    json_object_set_new(row, "time", value_time(watch->time, zone));
    json_object_set_new(row, "hits", json_integer(day->hits));
    json_object_set_new(row, "total", json_integer(day->total));
    json_object_set_new(row, "ratio", value_number(share_of(day->hits, day->total)));
    if (watch->loading)
        return;
    json_object_set_new(row, "tone", value_number(tone_of(day->tone_sum, day->scored)));
    json_object_set_new(row, "hours", json_integer(watch->hours));
    json_object_set_new(row, "recent", json_integer(watch->hits));
    json_object_set_new(row, "expected", value_number(watch->expected));
    json_object_set_new(row, "surprise", value_number(watch->surprise));
}

static json_t *describe(const WatchOverview *watch, GTimeZone *zone)
{
    json_t *row = json_object();
    json_object_set_new(row, "name", value_text(watch->watch.name));
    json_object_set_new(row, "query", value_text(watch->watch.query));
    json_object_set_new(row, "where", value_text(watch->watch.where));
    add_numbers(row, watch, zone);
    json_object_set_new(row, "loading", json_boolean(watch->loading));
    json_object_set_new(row, "error", value_text(watch->error));
    json_object_set_new(row, "sparkline", describe_sparkline(watch->rows));
    return row;
}

/* A node keeps the sums that it has while a shard is away, and they must not pass for current. */
static void note_missing_shard(const Call *call)
{
    g_auto(MonitorStatus) status = {0};
    if (monitor_is_running(call->monitor) && monitor_is_shared(call->monitor))
        monitor_status(call->monitor, &status);
    if (status.missing_shard)
        rows_note(call->rows, "these numbers may be out of date: %s", status.missing_shard);
}

static bool overview(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    WatchEngine *engine =
        zone_from(call->arguments, &zone, error) ? monitor_engine(call->monitor, error) : NULL;
    if (!engine)
        return false;
    /* A watch that cannot be counted says so in its own row. */
    if (!monitor_is_running(call->monitor))
        watch_engine_sync(engine, NULL);
    OverviewRequest request = {.names = arguments_list(call->arguments, "name"),
                               .with_rows = arguments_flag(call->arguments, "sparkline")};
    if (!request.names[0] || arguments_given(call->arguments, "limit"))
        request.limit = (size_t)arguments_integer(call->arguments, "limit");
    g_autoptr(GArray) watches = watch_engine_overview(engine, &request);
    note_missing_shard(call);
    const RowColumn *shown =
        rows_style(call->rows).format == FORMAT_TABLE ? table_columns : columns;
    rows_add_columns(call->rows, shown);
    for (guint i = 0; i < watches->len; i++) {
        json_auto_t *row = describe(&g_array_index(watches, WatchOverview, i), zone);
        if (!rows_from_object(call->rows, shown, row, error))
            return false;
    }
    return true;
}

static const Parameter parameters[] = {
    {PARAMETER("name", TEXT, "NAME", "Only these watches, and all of them unless --limit is given"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED},
    {PARAMETER("limit", INTEGER, "N", "How many watches to show; 0 for all"), .fallback = "100"},
    {PARAMETER("sparkline", FLAG, NULL, "Add the hours of the last week")},
    {0},
};

const Command watch_overview_command = {
    .name = "watch overview",
    .summary = "How each watch stands, the most unusual first",
    .groups = PARAMETER_GROUPS(parameters, zone_parameters),
    .columns = columns,
    .examples = EXAMPLES({"watch overview --limit 10", "The ten that stand out now"}),
    .access = ACCESS_READ,
    .handler = overview,
};
