#include "api/commands/catalog.h"
#include "api/commands/hit_writer.h"

#include <inttypes.h>

/* Returns the fields to print, or NULL if the stories are laid out as cards. */
static const char *choose_fields(const Call *call, SearchOrder order)
{
    if (arguments_given(call->arguments, "fields"))
        return arguments_text(call->arguments, "fields");
    if (rows_are_json(call->rows))
        return order == SEARCH_RELEVANCE
                   ? "time,source,url,title,snippet,highlights,tone,sentence,score,record"
                   : "time,source,url,title,snippet,highlights,tone,sentence,record";
    return rows_style(call->rows).format == FORMAT_TABLE
               ? NULL
               : "time,source,url,title,snippet,tone,sentence";
}

/* Notes that more stories match, unless the caller gave --limit and reads rows, as a program that
 * pages through them does. */
static void note_page(const Call *call, bool has_cards, SearchOutcome outcome, uint64_t offset)
{
    if (outcome.has_more && (has_cards || !arguments_given(call->arguments, "limit")))
        rows_note(call->rows,
                  "more stories match: --offset %" PRIu64 " shows the next, and --limit 0 all",
                  offset + outcome.hits);
    if (has_cards && outcome.hits == 0)
        rows_note(call->rows, offset ? "no more stories match" : "no story matches");
}

typedef struct {
    const QueryRequest *request;
    SearchOptions options;
    HitWriter *writer;
    SearchOutcome outcome;
} Page;

static bool write_page(void *data, GError **error)
{
    Page *page = data;
    return hit_writer_run(page->writer, page->request, page->options, &page->outcome, error);
}

static bool search(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_read(call, &request, error))
        return false;
    const SearchOptions options = {
        .order = (SearchOrder)arguments_choice(call->arguments, "sort"),
        .offset = (uint64_t)arguments_integer(call->arguments, "offset"),
        .limit = (uint64_t)arguments_integer(call->arguments, "limit"),
    };
    const char *fields = choose_fields(call, options.order);
    g_autoptr(HitWriter) writer = hit_writer_new(call->rows, fields ? LAYOUT_FIELDS : LAYOUT_CARDS,
                                                 fields, request.zone, error);
    Page page = {&request, options, .writer = writer};
    if (!writer ||
        !query_request_evaluate(call, &request, search_suits_shards(&options), write_page, &page,
                                error) ||
        (rows_style(call->rows).format != FORMAT_JSON_ARRAY && !rows_flush(call->rows, error)))
        return false;
    note_page(call, !fields, page.outcome, options.offset);
    hit_writer_note_missing(writer);
    return true;
}

static const Parameter parameters[] = {
    /* In the order of SearchOrder. */
    {PARAMETER("sort", CHOICE, "newest|oldest|relevance", "Which stories come first"),
     .fallback = "newest"},
    {PARAMETER("limit", INTEGER, "N", "How many to show; 0 for all"), .fallback = "20"},
    {PARAMETER("offset", INTEGER, "N", "How many to pass over first")},
    {PARAMETER("fields", TEXT, "NAMES", "Columns, tags or paths into the record, between commas")},
    {0},
};

const Command search_command = {
    .name = "search",
    .summary = "The stories that match",
    .description =
        "To page through a live index, fix --to, so that new stories do not shift the pages.",
    .groups = PARAMETER_GROUPS(one_query_parameters, parameters, query_request_parameters),
    .columns = story_columns,
    .examples = EXAMPLES({"search '(fed OR ecb) NEAR/3 \"rate cut\"'", "The newest twenty"},
                         {"search 'battery recycling' --sort relevance --limit 5", "The best five"},
                         {"search tesla --limit 0 --fields time,source,title,url --format csv",
                          "All of them, for a spreadsheet"}),
    .access = ACCESS_READ,
    .flags = COMMAND_MORE_COLUMNS,
    .handler = search,
};
