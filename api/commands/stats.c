/* `stats`, about a data directory, and `health`, about the monitor that runs on it. */
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/options/zone.h"
#include "api/status/health.h"
#include "base/error.h"
#include "index/query/series.h"
#include "index/query/volumes.h"

enum {
    RECENT_DAYS = 14
};

static const RowColumn columns[] = {
    {"time", CELL_TIME, "With --by: the start of the period; only this and stories are given"},
    {"kind", CELL_TEXT, "What the directory holds: stories or ngrams"},
    {"stories", CELL_INTEGER, "Stories that a query can find"},
    {"first", CELL_TIME, "The oldest story's time"},
    {"last", CELL_TIME, "The newest story's time"},
    {"segments", CELL_INTEGER, "Parts of the index"},
    {"bytes", CELL_INTEGER, "Their size"},
    {"watches", CELL_INTEGER, "Standing queries"},
    {"rejected", CELL_INTEGER, "Records ever rejected"},
    {"rejects", CELL_OBJECT, "The same by reason"},
    {"lag", CELL_INTEGER, "Messages in Kafka not yet read; null unless a monitor reads from it"},
    {"months", CELL_ARRAY, "Each UTC month: time, stories, segments, bytes"},
    {"days", CELL_ARRAY, "The last 14 UTC days that have stories: time, stories"},
    {0},
};

#define SUMMARY_COLUMNS (columns + 1)

static bool write_periods(const Call *call, const QueryRequest *request, GError **error)
{
    const char *by = arguments_text(call->arguments, "by");
    const char *size = !by || strcmp(by, "day") == 0 ? "1d" : strcmp(by, "month") == 0 ? "1mo" : by;
    SeriesOptions options = {.zone = request->zone, .day_start = request->day_start};
    if (!calendar_parse_size(size, &options.by, error))
        return blame_option("by", error);
    Selection selection = query_request_selection(request, 0);
    g_autoptr(Series) series =
        series_count(request->query_context, request->snapshot, &selection, &options, error);
    if (!series)
        return false;
    rows_add_columns(
        call->rows,
        (const RowColumn[]){{"time", CELL_TIME, NULL}, {"stories", CELL_INTEGER, NULL}, {0}});
    for (size_t i = 0; i < series->buckets.count; i++) {
        rows_time(call->rows, buckets_start(&series->buckets, i), request->zone);
        rows_integer(call->rows, series->total[i]);
        if (!rows_end_row(call->rows, error))
            return false;
    }
    return true;
}

static json_t *describe_volume(const Volume *volume)
{
    return json_pack("{so so}", "time", value_time(volume->start, NULL), "stories",
                     value_count(volume->stories));
}

static void add_months(json_t *summary, const GArray *months)
{
    json_t *listed = json_array();
    Volume sum = {0};
    for (guint i = 0; i < months->len; i++) {
        const Volume *month = &g_array_index(months, Volume, i);
        json_t *described = describe_volume(month);
        json_object_set_new(described, "segments", value_count(month->segments));
        json_object_set_new(described, "bytes", value_count(month->bytes));
        json_array_append_new(listed, described);
        sum.stories += month->stories;
        sum.segments += month->segments;
        sum.bytes += month->bytes;
    }
    json_object_set_new(summary, "stories", value_count(sum.stories));
    json_object_set_new(summary, "segments", value_count(sum.segments));
    json_object_set_new(summary, "bytes", value_count(sum.bytes));
    json_object_set_new(summary, "months", listed);
}

static void add_days(json_t *summary, const GArray *days)
{
    json_t *listed = json_array();
    for (guint i = days->len - MIN(days->len, RECENT_DAYS); i < days->len; i++)
        json_array_append_new(listed, describe_volume(&g_array_index(days, Volume, i)));
    json_object_set_new(summary, "days", listed);
}

static void add_ingest_figures(json_t *summary, Monitor *monitor)
{
    json_t *rejects = monitor_reject_counts(monitor);
    json_object_set_new(summary, "rejected", value_count(reject_counts_total(rejects)));
    json_object_set_new(summary, "rejects", rejects);
    g_auto(MonitorStatus) status = {0};
    if (monitor_is_running(monitor))
        monitor_status(monitor, &status);
    if (monitor_status_knows_lag(&status))
        json_object_set_new(summary, "lag", json_integer(status.lag));
}

static bool write_summary(const Call *call, const QueryRequest *request, GError **error)
{
    g_auto(Volumes) volumes = {0};
    if (!volumes_measure(request->query_context, request->snapshot, &volumes, error))
        return false;
    g_autoptr(GPtrArray) watches = watch_list_read(monitor_directory(call->monitor), error);
    if (!watches)
        return false;
    bool ngrams = monitor_corpus(call->monitor) == CORPUS_NGRAMS;
    json_t *summary =
        json_pack("{ss si}", "kind", ngrams ? "ngrams" : "stories", "watches", (int)watches->len);
    TimeRange range = series_range(request->snapshot, TIME_RANGE_ALL);
    if (range.from < range.to) {
        json_object_set_new(summary, "first", value_time(range.from, request->zone));
        json_object_set_new(summary, "last", value_time(range.to - 1, request->zone));
    }
    add_months(summary, volumes.months);
    add_days(summary, volumes.days);
    add_ingest_figures(summary, call->monitor);
    return rows_summary(call->rows, SUMMARY_COLUMNS, summary, error);
}

typedef struct {
    const Call *call;
    const QueryRequest *request;
} StatsCall;

/* No row is written until all is counted, so this may start again. */
static bool count_and_write(void *data, GError **error)
{
    const Call *call = ((const StatsCall *)data)->call;
    const QueryRequest *request = ((const StatsCall *)data)->request;
    bool narrowed =
        request->where || request->range.from != TIME_NO_START || request->range.to != TIME_NO_END;
    return narrowed || arguments_given(call->arguments, "by") ? write_periods(call, request, error)
                                                              : write_summary(call, request, error);
}

static bool stats(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    return query_request_read(call, &request, error) &&
           query_request_evaluate(call, &request, true, count_and_write,
                                  &(StatsCall){call, &request}, error);
}

static const Parameter parameters[] = {
    {PARAMETER("by", TEXT, "SIZE",
               "Give the stories of each day or month, or of any size of bucket"),
     .flags = PARAMETER_EXPLICIT},
    {0},
};

const Command stats_command = {
    .name = "stats",
    .summary = "Volume by month and day, lag and rejects",
    .description = "With --from, --to or --where it gives the stories of each day.",
    .groups = PARAMETER_GROUPS(parameters, query_request_parameters),
    .columns = columns,
    .examples = EXAMPLES({"stats", "What the data directory holds"},
                         {"stats --by day --from 30d --where source:Reuters",
                          "Look for days on which a source is missing"}),
    .access = ACCESS_READ,
    .handler = stats,
};

static bool health(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    if (!monitor_is_running(call->monitor) && monitor_is_shared(call->monitor))
        return FAIL(error, ERROR_USAGE,
                    "each node of a cluster has its own; name one with --server");
    if (!monitor_is_running(call->monitor))
        return FAIL(error, ERROR_NOT_FOUND, "no monitor is running on %s",
                    monitor_directory(call->monitor));
    if (!zone_from(call->arguments, &zone, error))
        return false;
    g_auto(MonitorStatus) status = {0};
    monitor_status(call->monitor, &status);
    return rows_summary(call->rows, health_command.columns, health_to_json(&status, zone), error);
}

static const RowColumn health_columns[] = {
    {"ready", CELL_BOOLEAN, "As /readyz says"},
    {"problems", CELL_ARRAY, "What is wrong now, in sentences"},
    {"version", CELL_TEXT, "The monitor's"},
    {"uptime", CELL_NUMBER, "Seconds since it started"},
    {"stories", CELL_INTEGER, "Stories that a query can find"},
    {"read", CELL_INTEGER, "Records taken in since the start"},
    {"rejected", CELL_INTEGER, "Those of them that were rejected"},
    {"lag", CELL_INTEGER, "Messages not yet read; null without Kafka, or while that is unknown"},
    {"caught_up", CELL_BOOLEAN, "It has read all that waited at the start"},
    {"partitions", CELL_ARRAY, "Each one's topic, partition, next, end and lag"},
    {"feeds", CELL_ARRAY, "Each polled feed's url, last_success, error and more"},
    {"window_bytes", CELL_INTEGER, "What is only in memory"},
    {"last_flush", CELL_TIME, "When it last wrote to disk"},
    {"redis", CELL_TEXT, "publishing, standby, refused or away; null without Redis"},
    {"standby_reason", CELL_TEXT, "In a standby, which monitor publishes and posts the alerts"},
    {"loading_watches", CELL_INTEGER, "Watches that are still being counted"},
    {"last_publish", CELL_TIME, "When it last wrote to Redis"},
    {"webhooks", CELL_ARRAY, "Each one's name, format, waiting, oldest, delivered, dropped, error"},
    {"kafka", CELL_TEXT, "connecting, reading or held_up; null without Kafka"},
    {"sensitivity", CELL_NUMBER, "That of the watches which have none of their own"},
    {"revisions", CELL_OBJECT, "Numbers that change when the watches, their rows or the alerts do"},
    {0},
};

const Command health_command = {
    .name = "health",
    .summary = "How the running monitor is doing",
    .description = "It fails if none is running.",
    .groups = PARAMETER_GROUPS(zone_parameters),
    .columns = health_columns,
    .examples = EXAMPLES({"health", "See the lag of each partition, and what is wrong"}),
    .access = ACCESS_READ,
    .handler = health,
};
