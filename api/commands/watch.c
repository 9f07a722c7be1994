/* `watch add`, `rm`, `ls` and `import`. */
#include "api/command/input.h"
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/options/redis.h"
#include "api/options/watches.h"
#include "base/error.h"
#include "index/query/search.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"
#include "sink/webhook/routing.h"

static const RowColumn columns[] = {
    {"name", CELL_TEXT, "Its name, in Redis too"},
    {"query", CELL_TEXT, "What it counts"},
    {"where", CELL_TEXT, "What narrows its hits and its total, or null"},
    {"alert", CELL_ARRAY, "Its rules: spike, tone, every or none"},
    {"sensitivity", CELL_TEXT, "How readily they fire, or null for the monitor's"},
    {"notify", CELL_ARRAY, "The webhooks that hear its alerts, or null for all"},
    {0},
};

/* Outside JSON, a list is its words with spaces between. */
static void join_names(json_t *row, const char *key)
{
    g_auto(GStrv) names = destinations_from_json(json_object_get(row, key));
    g_autofree char *joined = names ? g_strjoinv(" ", names) : NULL;
    json_object_set_new(row, key, value_text(joined));
}

static bool write_watches(Rows *rows, const GPtrArray *watches, GError **error)
{
    rows_add_columns(rows, columns);
    for (guint i = 0; i < watches->len; i++) {
        json_auto_t *row = watch_to_json(watches->pdata[i]);
        if (!rows_are_json(rows)) {
            join_names(row, "alert");
            join_names(row, "notify");
        }
        if (!rows_from_object(rows, columns, row, error))
            return false;
    }
    return true;
}

/* Only a running monitor knows which webhooks there are. */
static void note_unknown_webhooks(const Call *call, const GPtrArray *watches)
{
    if (!monitor_is_running(call->monitor))
        return;
    size_t count = 0;
    g_autofree char *unknown =
        routing_describe_unknown(monitor_destinations(call->monitor), watches, &count);
    if (unknown)
        rows_note(call->rows, "%s", unknown);
}

/* The watches are saved by now, so whatever goes wrong is only noted. */
static void publish(const Call *call, const GPtrArray *watches)
{
    g_autofree char *notice = NULL;
    g_autoptr(GError) cause = NULL;
    bool published =
        arguments_flag(call->arguments, "background")
            ? monitor_publish_listed(call->monitor, &cause)
            : monitor_publish_added(call->monitor, watches, call->cancelled, &notice, &cause);
    if (!published)
        rows_note(call->rows, "%s", cause->message);
    if (notice)
        rows_note(call->rows, "%s", notice);
    note_unknown_webhooks(call, watches);
}

/* A watch may come before the first story with its tag, so this is no error. */
static void note_unknown_tags(const Call *call, const QueryRequest *request)
{
    g_autoptr(Snapshot) snapshot = monitor_sharded_snapshot(call->monitor, 0, NULL);
    g_autoptr(GError) cause = NULL;
    Selection selection = query_request_selection(request, 0);
    if (snapshot && !selection_check_fields(&selection, snapshot, &cause))
        rows_note(call->rows, "so far %s", cause->message);
}

/* Leaves `expected` NULL if --was is not given. */
static bool read_expected(const Arguments *arguments, Watch **expected, GError **error)
{
    const char *text = arguments_text(arguments, "was");
    if (!text)
        return true;
    if (!arguments_text(arguments, "replace"))
        return FAIL(error, ERROR_USAGE, "--was describes the watch of --replace; give that too");
    json_auto_t *row = json_loads(text, 0, NULL);
    *expected = watch_from_json(row, error);
    if (!*expected)
        g_prefix_error(error, "--was: ");
    return *expected != NULL;
}

static bool save(const Call *call, const GPtrArray *watches, GError **error)
{
    g_autoptr(Watch) expected = NULL;
    if (!read_expected(call->arguments, &expected, error))
        return false;
    const WatchPlace place = {arguments_text(call->arguments, "replace"), expected};
    bool saved = place.replaced || arguments_flag(call->arguments, "new")
                     ? monitor_put_watch(call->monitor, watches->pdata[0], place, error)
                     : monitor_add_watches(call->monitor, watches, error);
    if (saved)
        publish(call, watches);
    return saved;
}

static bool add(Call *call, GError **error)
{
    if (!watch_name_check(arguments_text(call->arguments, "name"), error)) {
        call->fault.parameter = "name";
        return false;
    }
    /* Parsing it as any query command does gives the column of a syntax error. */
    g_auto(QueryRequest) request = {0};
    if (!query_request_read(call, &request, error))
        return false;
    note_unknown_tags(call, &request);
    g_autofree char *where = where_from(call->arguments);
    g_autoptr(GPtrArray) watches = watch_array_new();
    const Arguments *arguments = call->arguments;
    Watch *watch =
        watch_new(arguments_text(arguments, "name"), arguments_text(arguments, "q"), where);
    g_ptr_array_add(watches, watch);
    return alerting_parse(&watch->alerting, arguments_list(arguments, "alert"),
                          arguments_text(arguments, "sensitivity"),
                          arguments_list(arguments, "notify"), error) &&
           save(call, watches, error) && write_watches(call->rows, watches, error);
}

static const Parameter name_parameters[] = {
    {PARAMETER("name", TEXT, "NAME", "The watch's name"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED},
    {0},
};

static const Parameter where_parameters[] = {
    {PARAMETER("where", TEXT, "QUERY", "Narrow its hits and its total alike"),
     .flags = PARAMETER_REPEATED},
    {0},
};

/* A `sensitivity` in the environment or the configuration file is the monitor's. */
static const Parameter alerting_parameters[] = {
    {PARAMETER("sensitivity", TEXT, "LEVEL",
               "How readily it fires: low, normal, high or a number; by default as the monitor's"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("notify", TEXT, "NAME", "The webhook that hears its alerts; by default all do"),
     .flags = PARAMETER_REPEATED},
    {0},
};

static const Parameter saving_parameters[] = {
    {PARAMETER("new", FLAG, NULL, "Fail if there is a watch of this name"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("replace", TEXT, "NAME", "Change or rename this watch, and never overwrite another"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("was", TEXT, "JSON", "Fail unless the replaced watch is still this row of watch ls"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("background", FLAG, NULL,
               "Leave its history to the running monitor, and end at once"),
     .flags = PARAMETER_EXPLICIT},
    {0},
};

const Command watch_add_command = {
    .name = "watch add",
    .summary = "Add a standing query, or change one",
    .description = "It is kept in the data directory, and its history is counted and published "
                   "before the command ends.",
    .groups =
        PARAMETER_GROUPS(name_parameters, one_query_parameters, where_parameters, rule_parameters,
                         alerting_parameters, saving_parameters, redis_parameters),
    .columns = columns,
    .examples =
        EXAMPLES({"watch add rates '\"rate cut\" OR \"rate hike\"'", "Follow two phrases"},
                 {"watch add oil-wire oil --where source:Reuters", "A share within one source"},
                 {"watch add ceo '\"Jane Roe\"' --alert every --notify press",
                  "Post each story to one webhook"},
                 {"watch add crude 'oil OR crude' --replace oil", "Change a watch and its name"}),
    .access = ACCESS_CREATE,
    .handler = add,
};

static bool remove_watches(Call *call, GError **error)
{
    const char *const *names = arguments_list(call->arguments, "name");
    if (!monitor_remove_watches(call->monitor, names, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (!monitor_publish_removed(call->monitor, names, &cause))
        rows_note(call->rows, "%s", cause->message);
    if (rows_style(call->rows).format == FORMAT_TABLE)
        return true;
    rows_add_columns(call->rows, watch_rm_command.columns);
    for (; *names; names++) {
        rows_string(call->rows, *names);
        if (!rows_end_row(call->rows, error))
            return false;
    }
    return true;
}

static const Parameter names_parameters[] = {
    {PARAMETER("name", TEXT, "NAME", "The watches to remove"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REQUIRED | PARAMETER_REPEATED},
    {0},
};

const Command watch_rm_command = {
    .name = "watch rm",
    .summary = "Remove watches, and their keys in Redis",
    .groups = PARAMETER_GROUPS(names_parameters, redis_parameters),
    .columns = (const RowColumn[]){{"name", CELL_TEXT, "A watch that was removed"}, {0}},
    .examples = EXAMPLES({"watch rm rates oil-wire", "Remove two"}),
    .access = ACCESS_WRITE,
    .handler = remove_watches,
};

static bool list(Call *call, GError **error)
{
    if (!monitor_check_directory(call->monitor, error))
        return false;
    g_autoptr(GPtrArray) watches = watch_list_read_named(
        monitor_directory(call->monitor), arguments_list(call->arguments, "name"), error);
    return watches && write_watches(call->rows, watches, error);
}

static const Parameter list_parameters[] = {
    {PARAMETER("name", TEXT, "NAME", "Only these watches"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_REPEATED},
    {0},
};

const Command watch_ls_command = {
    .name = "watch ls",
    .summary = "List the watches",
    .groups = PARAMETER_GROUPS(list_parameters),
    .columns = columns,
    .examples = EXAMPLES(
        {"watch ls --format json > watches.jsonl", "Save them in a form that watch import reads"}),
    .access = ACCESS_READ,
    .handler = list,
};

static bool import(Call *call, GError **error)
{
    g_auto(Buffer) text = {0};
    g_autofree char *name = NULL;
    if (!input_read(call->inputs, call->cancelled, &text, &name, error))
        return false;
    g_autoptr(GPtrArray) watches = watch_import(text_of(&text).data, text.length, error);
    if (!watches) {
        g_prefix_error(error, "%s: ", strcmp(name, "-") == 0 ? "standard input" : name);
        return false;
    }
    return save(call, watches, error) &&
           rows_summary(call->rows, watch_import_command.columns,
                        json_pack("{si}", "imported", (int)watches->len), error);
}

static const Parameter import_parameters[] = {
    {PARAMETER("file", PATH, "FILE", "By default, standard input"),
     .flags = PARAMETER_POSITIONAL | PARAMETER_LOCAL},
    {0},
};

const Command watch_import_command = {
    .name = "watch import",
    .summary = "Add many watches from a file",
    .description =
        "Each line is NAME=QUERY; or NAME, QUERY and perhaps WHERE as a row of a CSV or TSV table; "
        "or a JSON object with name, query and where. An object, or a table with a header, may "
        "also have alert, sensitivity and notify. If one is wrong, none is added.",
    .groups = PARAMETER_GROUPS(import_parameters, redis_parameters),
    .columns = (const RowColumn[]){{"imported", CELL_INTEGER, "Watches added or changed"}, {0}},
    .examples = EXAMPLES({"watch import brands.txt", "Add a list of brands"}),
    .access = ACCESS_CREATE,
    .flags = COMMAND_INPUT,
    .handler = import,
};
