#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/commands/share_cells.h"

static bool count(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error))
        return false;
    bool tone = arguments_flag(call->arguments, "tone");
    Selection selection = query_request_selection(&request, 0);
    Tally tally;
    if (!tally_snapshot(request.query_context, request.snapshot, &selection, tone, &tally, error))
        return false;
    share_add_columns(call->rows, tone);
    share_write_cells(call->rows, tally.hits, tally.total, tone ? &tally.tone : NULL);
    return rows_end_row(call->rows, error);
}

static const Parameter parameters[] = {TONE_PARAMETER, {0}};

const Command count_command = {
    .name = "count",
    .summary = "Hits, total and ratio over a range",
    .groups = PARAMETER_GROUPS(one_query_parameters, parameters, query_request_parameters),
    .columns = (const RowColumn[]){SHARE_COLUMNS, TONE_COLUMNS, {0}},
    .examples = EXAMPLES(
        {"count '\"rate cut\"' --from 2023-10 --to 2023-11", "October's stories with a phrase"},
        {"count 'oil -olive' --where source:Reuters --tone",
         "The share within one source, and its tone"}),
    .access = ACCESS_READ,
    .handler = count,
};
