/* `remove`, which undoes a load. */
#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/options/redis.h"
#include "base/error.h"
#include "monitor/monitor.h"

static const RowColumn columns[] = {
    {"stories", CELL_INTEGER, "Stories that match; over n-grams, rows"},
    {"removed", CELL_INTEGER, "Stories taken out, which is none without --yes"},
    {"withdrawals", CELL_INTEGER, "Withdrawals forgotten, with --withdrawals"},
    {0},
};

static bool report(const Call *call, uint64_t matching, RemovalReport done, GError **error)
{
    json_t *row =
        json_pack("{so so so}", "stories", value_count(matching), "removed",
                  value_count(done.stories), "withdrawals", value_count(done.withdrawals));
    return rows_summary(call->rows, columns, row, error);
}

static bool only_count(const Call *call, const QueryRequest *request, GError **error)
{
    Selection selection = query_request_selection(request, 0);
    uint64_t stories = 0;
    if (!removal_count(request->query_context, request->snapshot, &selection, &stories, error) ||
        !report(call, stories, (RemovalReport){0}, error))
        return false;
    rows_note(call->rows, "nothing was removed; add --yes to take these stories out");
    return true;
}

static bool remove_stories(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error))
        return false;
    MaintenanceRequest maintenance = {
        .kind = MAINTENANCE_REMOVE,
        .removal = {query_text(request.queries->pdata[0]),
                    request.where ? query_text(request.where) : "", request.range,
                    arguments_flag(call->arguments, "withdrawals")},
    };
    if (maintenance.removal.withdrawals &&
        (request.where || !g_str_equal(maintenance.removal.query, "*")))
        return FAIL(error, ERROR_USAGE,
                    "a withdrawal keeps only its time, so --withdrawals needs the query '*' and no "
                    "--where; narrow it with --from and --to");
    if (!arguments_flag(call->arguments, "yes"))
        return only_count(call, &request, error);
    MaintenanceReport done;
    if (!monitor_maintain(call->monitor, &maintenance, &done, error))
        return false;
    call_publish(call);
    return report(call, done.removal.stories, done.removal, error);
}

static const Parameter parameters[] = {
    {PARAMETER("yes", FLAG, NULL, "Take the stories out, and do not only count them"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("withdrawals", FLAG, NULL,
               "Also forget the withdrawals in the range, so that their stories can come back"),
     .flags = PARAMETER_EXPLICIT},
    {0},
};

const Command remove_command = {
    .name = "remove",
    .summary = "Take stories out, so that a load can be done again",
    .description = "Without --yes it only counts them. They go from Redis too. Unlike a withdrawn "
                   "story, a removed one comes back with the next replay that holds it.",
    .groups = PARAMETER_GROUPS(one_query_parameters, parameters, query_request_parameters,
                               redis_parameters),
    .columns = columns,
    .examples = EXAMPLES(
        {"remove source:Reuters --from 2023-10 --to 2023-11", "See how many stories it would take"},
        {"remove source:Reuters --from 2023-10 --to 2023-11 --yes", "Take them out"}),
    .access = ACCESS_WRITE,
    .flags = COMMAND_PRIVATE,
    .handler = remove_stories,
};
