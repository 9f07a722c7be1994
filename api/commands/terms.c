/* `top` and `trending`. */
#include "index/query/terms.h"

#include "api/commands/catalog.h"
#include "api/commands/query_request.h"

#define TERM_COLUMNS                                                                               \
    {"term", CELL_TEXT, "The word or phrase; in quotes it is a query"},                            \
    {                                                                                              \
        "hits", CELL_INTEGER, "Stories that hold it; over n-grams, occurrences"                    \
    }

#define LIMIT_PARAMETER                                                                            \
    {                                                                                              \
        PARAMETER("limit", INTEGER, "N", "How many terms to show; 0 for all"), .fallback = "20"    \
    }

#define OCCURRENCES_COLUMN                                                                         \
    {                                                                                              \
        "occurrences", CELL_INTEGER, "Times that it occurs in them"                                \
    }

static const RowColumn top_columns[] = {TERM_COLUMNS, OCCURRENCES_COLUMN, {0}};

static const RowColumn distinctive_columns[] = {
    TERM_COLUMNS,
    OCCURRENCES_COLUMN,
    {"expected", CELL_NUMBER, "With --sort distinctive: its hits at the rate of the other stories"},
    {"score", CELL_NUMBER, "With --sort distinctive: how far it marks the stories off"},
    {0},
};

typedef struct {
    const QueryRequest *request;
    bool trending;
    TermsOptions options;
    GArray *terms; /* of TermCount */
} TermListing;

static bool find_terms(void *data, GError **error)
{
    TermListing *listing = data;
    const QueryRequest *request = listing->request;
    Selection selection = query_request_selection(request, 0);
    listing->terms = (listing->trending ? terms_trending : terms_top)(
        request->query_context, request->snapshot, &selection, &listing->options, error);
    return listing->terms != NULL;
}

static bool list_terms(Call *call, bool trending, GError **error)
{
    g_auto(QueryRequest) request = {0};
    if (!query_request_read(call, &request, error))
        return false;
    TermsOptions options = {
        .limit = (size_t)arguments_integer(call->arguments, "limit"),
        .function_words = arguments_flag(call->arguments, "function-words"),
        .order = trending ? TERMS_COMMONEST : (TermsOrder)arguments_choice(call->arguments, "sort"),
    };
    TermListing listing = {&request, trending, options, NULL};
    if (!query_request_evaluate(call, &request, !trending, find_terms, &listing, error))
        return false;
    g_autoptr(GArray) terms = listing.terms;
    bool scored = trending || options.order == TERMS_DISTINCTIVE;
    rows_add_columns(call->rows,
                     scored ? arguments_command(call->arguments)->columns : top_columns);
    for (guint i = 0; i < terms->len; i++) {
        const TermCount *term = &g_array_index(terms, TermCount, i);
        rows_string(call->rows, term->term);
        rows_integer(call->rows, term->hits);
        if (!trending)
            rows_integer(call->rows, term->occurrences);
        if (scored) {
            rows_number(call->rows, term->expected);
            rows_number(call->rows, term->score);
        }
        if (!rows_end_row(call->rows, error))
            return false;
    }
    return true;
}

static bool top(Call *call, GError **error)
{
    return list_terms(call, false, error);
}

static bool trending(Call *call, GError **error)
{
    return list_terms(call, true, error);
}

static const Parameter top_parameters[] = {
    LIMIT_PARAMETER,
    /* In the order of TermsOrder. */
    {PARAMETER("sort", CHOICE, "hits|distinctive",
               "The commonest first, or those that mark the query's stories off from the rest"),
     .fallback = "hits"},
    {PARAMETER("function-words", FLAG, NULL,
               "List every word by itself, with 'the', bare numbers and boilerplate")},
    {0},
};

const Command top_command = {
    .name = "top",
    .summary = "The commonest words and phrases",
    .groups = PARAMETER_GROUPS(optional_query_parameters, top_parameters, query_request_parameters),
    .columns = distinctive_columns,
    .examples =
        EXAMPLES({"top --from 7d", "The words of the last week"},
                 {"top tesla --limit 50", "What stories about Tesla speak of"},
                 {"top tesla --sort distinctive", "What they speak of more than other stories do"}),
    .access = ACCESS_READ,
    .handler = top,
};

static const Parameter trending_parameters[] = {LIMIT_PARAMETER, {0}};

const Command trending_command = {
    .name = "trending",
    .summary = "The words and phrases that are unusually common",
    .description = "The range is compared with the time before it. Without --from it is the last "
                   "24 hours of the data.",
    .groups =
        PARAMETER_GROUPS(optional_query_parameters, trending_parameters, query_request_parameters),
    .columns =
        (const RowColumn[]){TERM_COLUMNS,
                            {"expected", CELL_NUMBER, "The hits that the time before foretold"},
                            {"score", CELL_NUMBER, "How unusual it is"},
                            {0}},
    .examples =
        EXAMPLES({"trending", "What is new"}, {"trending oil --from 2022-02-24 --to 2022-02-25",
                                               "What was new about oil on one day"}),
    .access = ACCESS_READ,
    .handler = trending,
};
