#include "consumer/archive/layout.h"

#include "base/error.h"
#include "base/scan.h"
#include "consumer/archive/foreign.h"
#include "consumer/limits.h"
#include "consumer/record/code_fence.h"
#include "consumer/record/split.h"

enum {
    SAMPLED_BYTES = 4096,
    TEXT_BYTES_A_CONTROL = 25, /* binary data has about one control character in nine bytes */
};

static bool refuse(GError **error, ErrorCode code, const char *message)
{
    g_set_error_literal(error, TIDINGS_ERROR, code, message);
    return false;
}

/* Returns the text from the first line that is not blank, a // comment or a code fence. */
static Slice skip_preamble(Slice head)
{
    for (Slice rest = head; rest.length; head = rest) {
        Slice line = slice_trim(scan_line(&rest));
        if (line.length && !is_code_fence(line) && !slice_starts_with(line, slice_of("//")))
            break;
    }
    return slice_trim(head);
}

static bool starts_as_json(Slice head)
{
    head = skip_preamble(head);
    if (head.length && head.data[0] == '[') {
        /* A title such as "[Export of 1 May]" above a table is not a JSON array. */
        Slice inside = slice_trim(slice_after(head, 1));
        return inside.length == 0 || !g_ascii_isalpha(inside.data[0]) ||
               slice_starts_with(inside, slice_of("null"));
    }
    return head.length && head.data[0] == '{';
}

static bool is_binary(Slice head)
{
    size_t length = MIN(head.length, SAMPLED_BYTES);
    size_t controls = 0;
    for (size_t i = 0; i < length; i++)
        controls += g_ascii_iscntrl(head.data[i]) && !g_ascii_isspace(head.data[i]);
    return controls > 2 && controls * TEXT_BYTES_A_CONTROL > length;
}

static bool is_usable(const TableHeader *header, const Rules *rules)
{
    return ((header->roles & ROLE_BIT(ROLE_TIME)) || rules->has_default_time) &&
           (header->roles & ROLES_OF_TEXT);
}

static bool refuse_table(const TableHeader *header, const Rules *rules, GError **error)
{
    if (!scan_is_utf8(header->row))
        return refuse(error, ERROR_USAGE, "it is " REASON_NOT_UTF8);
    if (slice_starts_with(slice_trim(header->row), slice_of("<")))
        return foreign_refuse_markup(error);
    if (header->columns < 2)
        return refuse(error, ERROR_RECORD, "this is neither JSON nor a table with a header");
    g_autofree char *columns = table_list_columns(header);
    bool has_time = (header->roles & ROLE_BIT(ROLE_TIME)) || rules->has_default_time;
    bool has_text = header->roles & ROLES_OF_TEXT;
    bool headless = header->separator == '\t' && g_ascii_isdigit(header->row.data[0]);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "no column holds the %s; the columns are: %s. Name %s%s%s%s",
                has_time   ? "title or body"
                : has_text ? "time"
                           : "time, title or body",
                columns, has_time || has_text ? "it with " : "them with ",
                has_time ? "" : "--field time=COLUMN (or give --default-time)",
                has_text   ? ""
                : has_time ? "--field title=COLUMN or --field body=COLUMN"
                           : " and --field title=COLUMN or --field body=COLUMN",
                headless ? ". For GDELT's n-grams, give --input ngrams" : "");
    return false;
}

bool layout_can_detect(Slice head, const Rules *rules)
{
    const char *line_end = head.length ? memrchr(head.data, '\n', head.length) : NULL;
    if (!line_end)
        return false;
    head = slice_between(head.data, line_end);
    if (rules->corpus == CORPUS_NGRAMS || starts_as_json(head) || split_by_lines(head) ||
        scan_count_lines(head) > LIMIT_ROWS_ABOVE_HEADER)
        return true;
    TableHeader header = table_find_header(head, rules);
    return is_usable(&header, rules);
}

bool layout_detect(Slice head, const Rules *rules, FileLayout *layout, GError **error)
{
    *layout = (FileLayout){.kind = CHUNK_LINES};
    bool json = starts_as_json(head);
    if (is_binary(head) && !(json && head.data[1] != '\0'))
        return refuse(error, ERROR_USAGE,
                      "this is not UTF-8 text. If it is text, name its encoding with --encoding, "
                      "such as UTF-16; otherwise convert it to JSON or CSV");
    if (slice_starts_with(slice_trim_start(head), slice_of("<?xml")))
        return foreign_refuse_markup(error);
    if (rules->corpus == CORPUS_NGRAMS || split_by_lines(head) || skip_preamble(head).length == 0)
        return true;
    if (json) {
        layout->kind = CHUNK_VALUES;
        return true;
    }
    layout->header = table_find_header(head, rules);
    /* This is JSON Lines that follows some other lines, such as a program's log. */
    if (!is_usable(&layout->header, rules) &&
        memmem(head.data, head.length, "\n{\"", strlen("\n{\"")))
        return true;
    layout->kind = CHUNK_ROWS;
    if (layout->header.columns > LIMIT_TABLE_COLUMNS)
        return refuse(error, ERROR_RECORD,
                      "the table has more than " G_STRINGIFY(LIMIT_TABLE_COLUMNS) " columns");
    return (is_usable(&layout->header, rules) && scan_is_utf8(layout->header.row)) ||
           refuse_table(&layout->header, rules, error);
}
