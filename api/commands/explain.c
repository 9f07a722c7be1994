#include "index/query/explain.h"

#include "api/command/values.h"
#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "base/error.h"
#include "monitor/monitor.h"
#include "sink/render/paint.h"
#include "sink/render/visible.h"

#include <inttypes.h>

static const RowColumn columns[] = {
    {"depth", CELL_INTEGER, "0 for the whole query; a part follows its parent"},
    {"kind", CELL_TEXT, "Such as and, phrase, word or wildcard"},
    {"text", CELL_TEXT, "The part as it was understood"},
    {"count", CELL_INTEGER, "The stored words that a single term stands for"},
    {"words", CELL_ARRAY, "The commonest of them"},
    {0},
};

static bool write_row(Rows *rows, const ExplainedPart *part, GError **error)
{
    json_t *words = json_array();
    for (char **word = part->words; *word; word++)
        json_array_append_new(words, value_text(*word));
    json_auto_t *row =
        json_pack("{si ss so so? so}", "depth", (int)part->depth, "kind", part->kind, "text",
                  value_text(part->text), "count",
                  part->word_count < 0 ? NULL : json_integer(part->word_count), "words", words);
    return rows_from_object(rows, columns, row, error);
}

static char *describe_words(const ExplainedPart *part)
{
    g_autofree char *words = g_strjoinv(", ", part->words);
    int64_t unlisted = part->word_count - g_strv_length(part->words);
    if (part->word_count < 0 || (part->word_count == 1 && strcmp(words, part->text) == 0))
        return g_strdup("");
    if (part->word_count == 0)
        return g_strdup("  (in no story)");
    return unlisted ? g_strdup_printf("  → %s and %" PRId64 " more", words, unlisted)
                    : g_strconcat("  → ", words, NULL);
}

static bool write_outline(Rows *rows, const ExplainedPart *part, GError **error)
{
    bool colour = rows_style(rows).colour;
    g_autofree char *words = describe_words(part);
    g_auto(Buffer) line = {0};
    text_pad(&line, 2 * (size_t)part->depth);
    text_paint(&line, colour, PAINT_CYAN);
    text_append(&line, part->kind);
    text_paint(&line, colour, PAINT_RESET);
    text_append(&line, "  ");
    visible_append(slice_of(part->text), SPACING_FLATTEN, &line);
    text_paint(&line, colour, PAINT_DIM);
    visible_append(slice_of(words), SPACING_FLATTEN, &line);
    text_paint(&line, colour, PAINT_RESET);
    text_append(&line, "\n");
    return rows_write(rows, text_of(&line), error);
}

static bool explain(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_read(call, &request, error))
        return false;
    g_autoptr(GError) cause = NULL;
    request.snapshot = monitor_snapshot(call->monitor, &cause);
    if (cause && !g_error_matches(cause, TIDINGS_ERROR, ERROR_NOT_FOUND))
        return FAIL(error, cause->code, "%s", cause->message);
    if (cause && arguments_given(call->arguments, "data"))
        rows_note(call->rows, "%s holds no stories, so no term is expanded",
                  monitor_directory(call->monitor));

    size_t listed = (size_t)arguments_integer(call->arguments, "limit");
    g_autoptr(GArray) parts = query_explain(request.query_context, request.snapshot,
                                            request.queries->pdata[0], listed, error);
    if (!parts)
        return false;
    bool outline = rows_style(call->rows).format == FORMAT_TABLE;
    if (!outline)
        rows_add_columns(call->rows, columns);
    for (guint i = 0; i < parts->len; i++)
        if (!(outline ? write_outline : write_row)(call->rows,
                                                   &g_array_index(parts, ExplainedPart, i), error))
            return false;
    return true;
}

static const Parameter parameters[] = {
    {PARAMETER("limit", INTEGER, "N", "How many words to list for each term"), .fallback = "20",
     .minimum = 1},
    TIMEOUT_PARAMETER,
    {0},
};

const Command explain_command = {
    .name = "explain",
    .summary = "How a query is understood",
    .description = "With a data directory, it also shows the words that each wildcard, stem and "
                   "fuzzy term stands for.",
    .groups = PARAMETER_GROUPS(one_query_parameters, parameters),
    .columns = columns,
    .examples = EXAMPLES(
        {"explain 'covid-19 OR vaccin* -title:flu'", "See how it is grouped and expanded"}),
    .access = ACCESS_READ,
    .handler = explain,
};
