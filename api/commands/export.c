#include "api/commands/catalog.h"
#include "api/commands/hit_writer.h"
#include "base/error.h"
#include "index/query/ngrams.h"
#include "sink/render/paint.h"
#include "sink/render/visible.h"

#include <jansson.h>
#include <time.h>

enum {
    FIRST_YEAR = 1900, /* struct tm counts years from this one */
    HOUR_PLACE = 100,  /* GDELT's HOUR is HHMM */
    LONGEST_NUMBERS = 32,
};

typedef struct {
    Rows *rows;
    Buffer text;
    int64_t slot; /* of the last row. `date` and `hour` are its columns, with their tabs. */
    char date[LONGEST_NUMBERS];
    char hour[LONGEST_NUMBERS];
    GError *error;
} Export;

static bool export_stories(const Call *call, const QueryRequest *request, GError **error)
{
    const char *fields = arguments_text(call->arguments, "fields");
    if (!fields && !rows_are_json(call->rows))
        fields = "time,source,url,title,body,record";
    g_autoptr(HitWriter) writer = hit_writer_new(
        call->rows, fields ? LAYOUT_FIELDS : LAYOUT_RECORDS, fields, request->zone, error);
    if (!writer ||
        !hit_writer_run(writer, request, (SearchOptions){.order = SEARCH_OLDEST}, NULL, error))
        return false;
    hit_writer_note_missing(writer);
    return true;
}

/* GDELT's format has no escapes, so the text is written as it is. Control characters are made
 * harmless only for a terminal. */
static void append_column(const Export *export, Slice text, Buffer *line)
{
    if (rows_style(export->rows).width)
        visible_append(text, SPACING_FLATTEN, line);
    else
        buffer_append(line, text.data, text.length);
}

static void format_slot(Export *export, int64_t time)
{
    struct tm slot;
    gmtime_r(&(time_t){time / SECOND_MS}, &slot);
    export->slot = time;
    g_snprintf(export->date, sizeof export->date, "%04d%02d%02d\t", slot.tm_year + FIRST_YEAR,
               slot.tm_mon + 1, slot.tm_mday);
    g_snprintf(export->hour, sizeof export->hour, "\t%04d\t",
               slot.tm_hour * HOUR_PLACE + slot.tm_min);
}

static bool write_ngram(const NgramRow *row, void *context)
{
    Export *export = context;
    Buffer *line = &export->text;
    if (!*export->date || row->time != export->slot)
        format_slot(export, row->time);
    /* Most n-grams occur once, and printf would take a tenth of the time. */
    char count[LONGEST_NUMBERS] = "\t1\t";
    if (row->count != 1)
        g_snprintf(count, sizeof count, "\t%u\t", row->count);
    line->length = 0;
    text_append(line, export->date);
    append_column(export, row->station, line);
    text_append(line, export->hour);
    append_column(export, row->ngram, line);
    text_append(line, count);
    append_column(export, row->show, line);
    text_append(line, "\n");
    return rows_write(export->rows, text_of(line), &export->error);
}

static bool export_ngrams(const Call *call, const QueryRequest *request, GError **error)
{
    Export export = {.rows = call->rows};
    Selection selection = query_request_selection(request, 0);
    unsigned words = (unsigned)arguments_integer(call->arguments, "ngrams");
    rows_set_media_type(call->rows, MEDIA_TSV);
    bool walked = rows_write(call->rows, slice_of(""), error) &&
                  ngrams_count(request->query_context, request->snapshot, &selection, words,
                               write_ngram, &export, error);
    buffer_clear(&export.text);
    return visit_succeeded(walked, export.error, error);
}

/* An n-gram may hold a quotation mark, so quoting is turned off. */
static bool print_schema(const Call *call, GError **error)
{
    static const char *const fields[][2] = {{"DATE", "INTEGER"},  {"STATION", "STRING"},
                                            {"HOUR", "INTEGER"},  {"NGRAM", "STRING"},
                                            {"COUNT", "INTEGER"}, {"SHOW", "STRING"}};
    json_t *described = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_array_append_new(described,
                              json_pack("{ss ss}", "name", fields[i][0], "type", fields[i][1]));
    json_auto_t *definition =
        json_pack("{ss s{ss ss} s{so} s[s]}", "sourceFormat", "CSV", "csvOptions", "fieldDelimiter",
                  "\t", "quote", "", "schema", "fields", described, "sourceUris",
                  arguments_text(call->arguments, "source-uri"));
    if (!definition)
        return FAIL(error, ERROR_USAGE, "--source-uri is not UTF-8");
    g_autofree char *text =
        json_dumps(definition, rows_style(call->rows).width ? JSON_INDENT(2) : JSON_COMPACT);
    rows_set_media_type(call->rows, MEDIA_JSON);
    return rows_write(call->rows, slice_of(text), error) &&
           rows_write(call->rows, slice_of("\n"), error);
}

static bool wants_schema(const Arguments *arguments)
{
    return arguments_flag(arguments, "bigquery-schema");
}

static bool export(Call *call, GError **error)
{
    if (wants_schema(call->arguments))
        return print_schema(call, error);
    g_auto(QueryRequest) request = {0};
    if (!query_request_open(call, &request, error))
        return false;
    return arguments_given(call->arguments, "ngrams") ? export_ngrams(call, &request, error)
                                                      : export_stories(call, &request, error);
}

static const Parameter parameters[] = {
    {PARAMETER("fields", TEXT, "NAMES", "Only these fields, as for search")},
    {PARAMETER("ngrams", INTEGER, "N",
               "Write the counts of N-word n-grams, as GDELT's six columns between tabs"),
     .flags = PARAMETER_EXPLICIT, .minimum = 1, .maximum = NGRAM_WORDS_MAX},
    {PARAMETER("bigquery-schema", FLAG, NULL,
               "Print the BigQuery table definition that loads those counts"),
     .flags = PARAMETER_EXPLICIT},
    {PARAMETER("source-uri", TEXT, "URI", "Where that definition looks for the files"),
     .fallback = "gs://BUCKET/*.tsv"},
    {0},
};

const Command export_command = {
    .name = "export",
    .summary = "Write the records out again, or their n-grams",
    .description =
        "Records come oldest first, as JSON Lines, with every field as it came in. As CSV "
        "or TSV they have the columns time, source, url, title, body and record.",
    .groups = PARAMETER_GROUPS(optional_query_parameters, parameters, query_request_parameters),
    .columns = (const RowColumn[]){{0}},
    .examples =
        EXAMPLES({"export --from 2023-10 --to 2023-11 > october.jsonl", "One month's records"},
                 {"export --ngrams 2 > pairs.tsv", "Word pairs by source and ten minutes"},
                 {"export --bigquery-schema --source-uri 'gs://news/*.tsv'",
                  "The table definition for them"}),
    .access = ACCESS_READ,
    .flags = COMMAND_BULK | COMMAND_MORE_COLUMNS,
    .format = FORMAT_JSON,
    .is_local = wants_schema,
    .handler = export,
};
