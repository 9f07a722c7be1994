#include "api/commands/catalog.h"
#include "api/commands/query_request.h"
#include "api/commands/story_card.h"
#include "api/commands/story_rows.h"
#include "sink/render/paint.h"

#include <inttypes.h>

typedef struct {
    Rows *rows;
    GTimeZone *zone;
    StoryRows *writer; /* NULL to lay out cards */
    StoryReader *reader;
    uint64_t wanted; /* 0 for all */
    uint64_t shown;
    bool has_more;
    GError *error;
} Page;

static bool show_card(Page *page, const SearchHit *hit)
{
    g_auto(Buffer) card = {0};
    text_append(&card, page->shown ? "\n" : "");
    story_card_append(page->reader, hit, page->zone, rows_style(page->rows).colour, &card);
    return segment_is_intact(hit->segment, &page->error) &&
           rows_write(page->rows, text_of(&card), &page->error);
}

static bool show_hit(const SearchHit *hit, void *context)
{
    Page *page = context;
    page->has_more = page->wanted && page->shown == page->wanted;
    if (page->has_more)
        return false;
    bool written =
        page->writer ? story_rows_write(page->writer, hit, &page->error) : show_card(page, hit);
    page->shown++;
    return written;
}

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
static bool add_notes(const Call *call, const Page *page, uint64_t offset, GError **error)
{
    bool unaware = !page->writer || !arguments_given(call->arguments, "limit");
    if (rows_style(call->rows).format != FORMAT_JSON_ARRAY && !rows_flush(call->rows, error))
        return false;
    if (page->has_more && unaware)
        rows_note(call->rows,
                  "more stories match: --offset %" PRIu64 " shows the next, and --limit 0 all",
                  offset + page->shown);
    if (page->writer)
        story_rows_note_missing(page->writer);
    else if (page->shown == 0)
        rows_note(call->rows, offset ? "no more stories match" : "no story matches");
    return true;
}

static bool search(Call *call, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error))
        return false;
    uint64_t limit = (uint64_t)arguments_integer(call->arguments, "limit");
    SearchOptions options = {
        .order = (SearchOrder)arguments_choice(call->arguments, "sort"),
        .offset = (uint64_t)arguments_integer(call->arguments, "offset"),
        .limit = limit ? limit + 1 : 0,
    };
    const char *fields = choose_fields(call, options.order);
    g_autoptr(StoryRows) writer =
        fields ? story_rows_new(call->rows, fields, request.zone, error) : NULL;
    g_autoptr(StoryReader) reader = fields ? NULL : story_reader_new();
    if (fields && !writer)
        return false;
    if (writer)
        story_rows_prepare(writer, &options);
    else
        options.snippets = options.tone = options.sentence = true;

    Page page = {.rows = call->rows,
                 .zone = request.zone,
                 .writer = writer,
                 .reader = reader,
                 .wanted = limit};
    Selection selection = query_request_selection(&request, 0);
    bool searched = search_run(request.query_context, request.snapshot, &selection, &options,
                               show_hit, &page, error);
    return visit_succeeded(searched, page.error, error) &&
           add_notes(call, &page, options.offset, error);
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
