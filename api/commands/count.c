#include "api/commands/catalog.h"
#include "api/commands/series_request.h"
#include "api/commands/share_cells.h"

static bool count(Call *call, GError **error)
{
    /* With no size of bucket, each series has one bucket for the whole range. */
    g_auto(SeriesRequest) request = {0};
    size_t limit = (size_t)arguments_integer(call->arguments, "limit");
    if (!series_request_count(call, &request, limit, error))
        return false;
    series_request_add_columns(&request, call);
    for (size_t i = 0; i < request.all->len; i++) {
        series_request_write_cells(&request, i, 0, call->rows);
        if (!rows_end_row(call->rows, error))
            return false;
    }
    return true;
}

const Command count_command = {
    .name = "count",
    .summary = "Hits, total and ratio over a range",
    .description = "There is a row for each query, watch and value of --split. One query alone has "
                   "no query column.",
    .groups = PARAMETER_GROUPS(series_request_parameters, query_request_parameters),
    .columns = (const RowColumn[]){NAME_COLUMN, QUERY_COLUMN, SHARE_COLUMNS, TONE_COLUMNS, {0}},
    .examples = EXAMPLES(
        {"count '\"rate cut\"' --from 2023-10 --to 2023-11", "October's stories with a phrase"},
        {"count 'oil -olive' --where source:Reuters --tone",
         "The share within one source, and its tone"},
        {"count tesla byd --split source --limit 5",
         "Two queries, in the sources that say them most"},
        {"count --watches --from 30d", "Every watch, over the last 30 days"}),
    .access = ACCESS_READ,
    .flags = COMMAND_MORE_COLUMNS,
    .handler = count,
};
