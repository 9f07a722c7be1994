#include "base/row.h"

#include "base/json_string.h"
#include "base/scan.h"

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

/* The first quote that is not doubled, or NULL. */
static const char *find_closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
        at += 2;
    return at;
}

/* Returns the separator, line end or `end` that follows the cell. */
static const char *read_cell(const char *at, const char *end, char separator, Cell *cell, Row *row)
{
    at = skip_spaces(at, end);
    if (at < end && *at == '"') {
        const char *closing = find_closing_quote(at + 1, end);
        const char *after = closing ? skip_spaces(closing + 1, end) : end;
        row->unclosed |= !closing;
        if (closing && (after == end || *after == separator || *after == '\n' || *after == '\r')) {
            *cell = (Cell){slice_between(at + 1, closing), true};
            return after;
        }
    }
    const char *after = scan_for(at, end, separator, '\n', '\r');
    *cell = (Cell){slice_trim(slice_between(at, after)), false};
    return after;
}

bool row_next(Slice *rest, char separator, bool last, Row *row, Buffer *cells)
{
    const char *end = slice_end(*rest);
    const char *at = rest->data;
    if (at == end)
        return false;
    *row = (Row){.blank = true};
    if (cells)
        cells->length = 0;
    for (;; at++) {
        Cell cell;
        at = read_cell(at, end, separator, &cell, row);
        row->blank &= cell.text.length == 0;
        if (row->cells++ < LIMIT_TABLE_COLUMNS && cells)
            BUFFER_PUSH(cells, Cell, cell);
        if (at == end || *at != separator)
            break;
    }
    bool may_go_on = at == end || (at + 1 == end && *at == '\r');
    if (!last && (may_go_on || (row->unclosed && rest->length <= LIMIT_OPEN_QUOTE_BYTES)))
        return false;
    row->text = slice_between(rest->data, at);
    at += at + 1 < end && at[0] == '\r' && at[1] == '\n';
    *rest = slice_between(at + (at < end), end);
    return true;
}

void cell_to_json(Cell cell, Buffer *out)
{
    Slice rest = cell.text;
    const char *quote = NULL;
    BUFFER_PUSH(out, char, '"');
    while (cell.quoted && (quote = memchr(rest.data, '"', rest.length))) {
        json_string_escape(slice_between(rest.data, quote + 1), out);
        rest = slice_between(quote + 2, slice_end(rest));
    }
    json_string_escape(rest, out);
    BUFFER_PUSH(out, char, '"');
}
