/* `check`, `compact`, `prune` and `snapshot`. */
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/options/redis.h"
#include "api/options/storage.h"
#include "api/options/zone.h"
#include "base/error.h"
#include "index/store/check.h"
#include "monitor/monitor.h"

/* Prints a report as the command's one row. Takes `row`. */
static bool summarise(const Call *call, json_t *row, GError **error)
{
    return rows_summary(call->rows, arguments_command(call->arguments)->columns, row, error);
}

static bool list_damage(Rows *rows, const GArray *damage, GTimeZone *zone, GError **error)
{
    rows_add_columns(rows, check_command.columns);
    for (guint i = 0; i < damage->len; i++) {
        const Damage *each = &g_array_index(damage, Damage, i);
        json_auto_t *row = json_pack("{so so}", "file", value_text(each->path), "problem",
                                     value_text(each->problem));
        if (each->from < each->to) {
            json_object_set_new(row, "from", value_time(each->from, zone));
            json_object_set_new(row, "to", value_time(each->to, zone));
            json_object_set_new(row, "stories", value_count(each->stories));
        }
        if (!rows_from_object(rows, check_command.columns, row, error))
            return false;
    }
    return rows_flush(rows, error);
}

static bool check(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    if (!zone_from(call->arguments, &zone, error))
        return false;
    bool repair = arguments_flag(call->arguments, "repair");
    const char *directory = monitor_directory(call->monitor);
    g_autoptr(CheckReport) report = monitor_check(call->monitor, repair, error);
    if (!report)
        return false;
    guint damaged = report->damage->len;
    if (damaged == 0) {
        g_autofree char *size = g_format_size(report->bytes);
        g_autofree char *line =
            g_strdup_printf("No damage in %zu files (%s).\n", report->files, size);
        if (rows_style(call->rows).format == FORMAT_TABLE)
            return rows_write(call->rows, slice_of(line), error);
    }
    if (!list_damage(call->rows, report->damage, zone, error))
        return false;
    if (damaged == 0)
        return true;
    if (!repair)
        return FAIL(error, ERROR_DAMAGED,
                    "%u of %zu files are damaged; 'tidings check --repair' sets them aside",
                    damaged, report->files);
    call_publish(call);
    rows_note(call->rows,
              "what was damaged is now in %s/" DAMAGED_FOLDER
              "; replay the hours listed to fill them again",
              directory);
    return true;
}

static const Parameter check_parameters[] = {
    {PARAMETER("repair", FLAG, NULL, "Set damaged files aside, so that the rest can be used"),
     .flags = PARAMETER_EXPLICIT},
    {0},
};

static const RowColumn check_columns[] = {
    {"file", CELL_TEXT, "A damaged file"},
    {"from", CELL_TIME, "The first hour of its stories"},
    {"to", CELL_TIME, "The hour after the last"},
    {"stories", CELL_INTEGER, "How many it held"},
    {"problem", CELL_TEXT, "What is wrong with it"},
    {0},
};

const Command check_command = {
    .name = "check",
    .summary = "Verify every byte of the data directory",
    .description =
        "It lists the damaged files, and fails if there are any, unless it repairs them.",
    .groups = PARAMETER_GROUPS(check_parameters, zone_parameters, redis_parameters),
    .columns = check_columns,
    .examples = EXAMPLES({"check", "Look for damage"},
                         {"check --repair", "Set it aside, and see which hours to replay"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = check,
};

static bool compact(Call *call, GError **error)
{
    MaintenanceRequest request = {.kind = MAINTENANCE_COMPACT};
    MaintenanceReport report;
    if (!monitor_maintain(call->monitor, &request, &report, error))
        return false;
    json_t *row = json_object();
    json_object_set_new(row, "segments_before", value_count(report.compact.segments_before));
    json_object_set_new(row, "segments_after", value_count(report.compact.segments_after));
    json_object_set_new(row, "bytes_before", value_count(report.compact.bytes_before));
    json_object_set_new(row, "bytes_after", value_count(report.compact.bytes_after));
    return summarise(call, row, error);
}

static const Parameter compact_parameters[] = {MEMORY_PARAMETER, {0}};

static const RowColumn compact_columns[] = {
    {"segments_before", CELL_INTEGER, "Parts of the index before"},
    {"segments_after", CELL_INTEGER, "And after"},
    {"bytes_before", CELL_INTEGER, "Their size before"},
    {"bytes_after", CELL_INTEGER, "And after"},
    {0},
};

const Command compact_command = {
    .name = "compact",
    .summary = "Merge each month into as few files as can be",
    .description = "A running monitor does this by itself over time. No answer changes.",
    .groups = PARAMETER_GROUPS(compact_parameters),
    .columns = compact_columns,
    .examples = EXAMPLES({"compact", "Tidy up after many replays"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = compact,
};

static bool prune(Call *call, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    int64_t now = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    int64_t before = 0;
    if (!zone_from(call->arguments, &zone, error))
        return false;
    if (!calendar_parse_bound(arguments_text(call->arguments, "before"), zone, 0, now, &before,
                              error))
        return blame_option("before", error);
    MaintenanceRequest request = {.kind = MAINTENANCE_PRUNE, .before = before};
    MaintenanceReport report;
    if (!monitor_maintain(call->monitor, &request, &report, error))
        return false;
    call_publish(call);
    json_t *row = json_object();
    json_object_set_new(row, "before", value_time(report.prune.before, zone));
    json_object_set_new(row, "months", value_count(report.prune.months));
    json_object_set_new(row, "segments", value_count(report.prune.segments));
    json_object_set_new(row, "stories", value_count(report.prune.stories));
    json_object_set_new(row, "bytes", value_count(report.prune.bytes));
    return summarise(call, row, error);
}

static const Parameter prune_parameters[] = {
    {PARAMETER("before", TEXT, "TIME",
               "Drop the UTC months that have ended by then, such as 2023-01 or 365d"),
     .flags = PARAMETER_REQUIRED | PARAMETER_EXPLICIT},
    {0},
};

static const RowColumn prune_columns[] = {
    {"before", CELL_TIME, "Nothing older than this remains"},
    {"months", CELL_INTEGER, "Months dropped"},
    {"segments", CELL_INTEGER, "Their files"},
    {"stories", CELL_INTEGER, "Their stories"},
    {"bytes", CELL_INTEGER, "The space freed"},
    {0},
};

const Command prune_command = {
    .name = "prune",
    .summary = "Drop old months",
    .description = "Only whole months go, from Redis too. It works on a full disk.",
    .groups = PARAMETER_GROUPS(prune_parameters, zone_parameters, redis_parameters),
    .columns = prune_columns,
    .examples = EXAMPLES({"prune --before 2023-01", "Keep 2023 and later"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = prune,
};

static bool snapshot(Call *call, GError **error)
{
    g_autofree char *target =
        g_canonicalize_filename(arguments_text(call->arguments, "target"), NULL);
    MaintenanceRequest request = {.kind = MAINTENANCE_BACKUP, .target = target};
    MaintenanceReport report;
    if (!monitor_maintain(call->monitor, &request, &report, error))
        return false;
    json_t *row = json_object();
    json_object_set_new(row, "directory", value_text(target));
    json_object_set_new(row, "segments", value_count(report.backup.segments));
    json_object_set_new(row, "stories", value_count(report.backup.stories));
    json_object_set_new(row, "bytes", value_count(report.backup.bytes));
    return summarise(call, row, error);
}

static const Parameter snapshot_parameters[] = {
    {PARAMETER("target", PATH, "DIR", "A directory that is missing or empty"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED},
    {0},
};

static const RowColumn snapshot_columns[] = {
    {"directory", CELL_TEXT, "Where the backup is"},
    {"segments", CELL_INTEGER, "Its files"},
    {"stories", CELL_INTEGER, "Its stories"},
    {"bytes", CELL_INTEGER, "Its size"},
    {0},
};

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Make a consistent backup, also of a running monitor",
    .description = "The backup is a data directory, with the watches and the Kafka offsets: to "
                   "restore it, give it as --data.",
    .groups = PARAMETER_GROUPS(snapshot_parameters),
    .columns = snapshot_columns,
    .examples = EXAMPLES({"snapshot backups/monday", "Back up"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = snapshot,
};
