#include "consumer/archive/foreign.h"

#include "base/error.h"
#include "base/scan.h"

#define REPLAY " | tidings replay -"
#define PANDAS(reader)                                                                             \
    "python3 -c \"import pandas; print(pandas.read_" reader "('FILE').to_csv(index=False))"        \
    "\"" REPLAY
#define DUCKDB "duckdb -csv -c \"FROM read_parquet('FILE')\"" REPLAY
#define SPREADSHEET "; save it as CSV, or run: " PANDAS("excel")
#define XML                                                                                        \
    "no RSS or Atom feed (a list in OPML is for --feeds), but other XML; convert it with xq, "     \
    "from PyPI's yq: xq . FILE" REPLAY
#define HTML "an HTML page; extract its story with a tool such as trafilatura or news-please"
#define SGML                                                                                       \
    "SGML; convert it: perl -0777 -MJSON::PP -ne 'for (split m{</(?:DOC|REUTERS)>}) { print "      \
    "encode_json({m{<(DATE|DATE_TIME|TITLE|HEADLINE|BODY|TEXT)>((?:(?!<TITLE>).)*?)</\\1>}gs}), "  \
    "qq(\\n) }' FILE" REPLAY
#define WARC                                                                                       \
    "a WARC file of web pages; extract their stories: python3 -c \"import trafilatura, warcio; "   \
    "[print(trafilatura.extract(r.content_stream().read(), r.rec_headers['WARC-Target-URI'], "     \
    "output_format='json', with_metadata=True) or '') for r in "                                   \
    "warcio.ArchiveIterator(open('FILE', 'rb')) if r.rec_type == 'response']\"" REPLAY             \
    " --field url=source --field source=hostname"

typedef struct {
    const char *start;
    const char *advice;
} ForeignKind;

/* Each is known only in a file that is not plain text, since a table's header might start alike. */
static const ForeignKind binary_kinds[] = {
    {"PAR1", "a Parquet file; convert it: " DUCKDB},
    {"Obj\x01", "an Avro file; convert it: fastavro FILE" REPLAY},
    {"ORC", "an ORC file; convert it: " PANDAS("orc")},
    {"ARROW1", "an Arrow (Feather) file; convert it: " PANDAS("feather")},
    {"SQLite format 3",
     "an SQLite database; convert it: sqlite3 -json FILE 'SELECT * FROM news'" REPLAY},
    {"\xd0\xcf\x11\xe0", "an Excel workbook (xls) or another office document" SPREADSHEET},
    {"\x80\x04\x95", "a Python pickle; if you trust it, convert it: " PANDAS("pickle")},
    {"\x80\x05\x95", "a Python pickle; if you trust it, convert it: " PANDAS("pickle")},
    {"7z\xbc\xaf", "a 7z archive; unpack it first"},
    {"Rar!", "a RAR archive; unpack it first"},
};

/* These match in either letter case, after any white space. */
static const ForeignKind text_kinds[] = {
    {"WARC/1.", WARC},
    {"WARC/0.", WARC},
    {"%PDF-", "a PDF document, which holds no records"},
    {"<!DOCTYPE html", HTML},
    {"<html", HTML},
    {"<!DOCTYPE lewis", SGML},
    {"<REUTERS", SGML},
    {"<DOC>", SGML},
    {"<DOC ", SGML},
};

static bool refuse(const char *advice, GError **error)
{
    return FAIL(error, ERROR_RECORD, "this is %s", advice);
}

bool foreign_check_head(Slice head, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(binary_kinds); i++)
        if (slice_starts_with(head, slice_of(binary_kinds[i].start)) && scan_has_controls(head))
            return refuse(binary_kinds[i].advice, error);
    Slice text = slice_trim(scan_past_mark(head));
    for (size_t i = 0; i < G_N_ELEMENTS(text_kinds); i++) {
        size_t length = strlen(text_kinds[i].start);
        if (text.length >= length &&
            g_ascii_strncasecmp(text.data, text_kinds[i].start, length) == 0)
            return refuse(text_kinds[i].advice, error);
    }
    return true;
}

bool foreign_check_member(const char *path, GError **error)
{
    if (g_str_equal(path, "mimetype"))
        return refuse("an OpenDocument spreadsheet (ods) or another office document" SPREADSHEET,
                      error);
    if (g_str_equal(path, "[Content_Types].xml") || g_str_has_prefix(path, "xl/") ||
        g_str_has_prefix(path, "docProps/"))
        return refuse("an Excel workbook (xlsx) or another office document" SPREADSHEET, error);
    return true;
}

bool foreign_refuse_markup(GError **error)
{
    return refuse(XML, error);
}
