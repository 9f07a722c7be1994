#include "base/sheet.h"

#include "base/error.h"
#include "base/scan.h"

enum {
    ZERO_WIDTH_SPACE = 0x200b,
    ZERO_WIDTH_NO_BREAK_SPACE = 0xfeff, /* the byte-order mark */
};

char *sheet_open(Slice file, Sheet *sheet, GError **error)
{
    const char *valid_end = NULL;
    if (file.length && !g_utf8_validate_len(file.data, file.length, &valid_end)) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "line %" G_GUINT64_FORMAT " is not UTF-8; save the file in that encoding",
                    1 + scan_count_lines(slice_between(file.data, valid_end)));
        return NULL;
    }
    GString *text = g_string_sized_new(file.length);
    for (const char *at = file.data; at < valid_end; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\r' && (at + 1 == valid_end || at[1] != '\n'))
            g_string_append_c(text, '\n');
        else if (g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR)
            g_string_append_c(text, ' ');
        else if (character != '\r' && character != ZERO_WIDTH_SPACE &&
                 character != ZERO_WIDTH_NO_BREAK_SPACE)
            g_string_append_unichar(text, character);
    }
    *sheet = (Sheet){.rest = {text->str, text->len}, .line = 1};
    return g_string_free(text, FALSE);
}

/* Excel takes a line such as `sep=;` to name the separator. */
static bool names_separator(Slice line)
{
    Slice start = slice_of("sep=");
    return slice_starts_with(line, start) && line.length <= start.length + 1;
}

static bool has_content(Slice line)
{
    if (slice_starts_with(line, slice_of("#")) || slice_starts_with(line, slice_of("\"# ")) ||
        slice_starts_with(line, slice_of("// ")) || slice_starts_with(line, slice_of("```")) ||
        names_separator(line))
        return false;
    /* Markdown draws a rule such as |---|:-:| under a table's header. */
    const char *filler = slice_starts_with(line, slice_of("|")) ? "|-: " : ROW_SEPARATORS " \"";
    for (size_t i = 0; i < line.length; i++)
        if (!strchr(filler, line.data[i]))
            return true;
    return false;
}

bool sheet_peek(Sheet *sheet, Slice *line)
{
    for (; sheet->rest.length; sheet_skip_line(sheet)) {
        Slice rest = sheet->rest;
        *line = slice_trim(scan_line(&rest));
        if (has_content(*line))
            return true;
    }
    return false;
}

void sheet_skip_line(Sheet *sheet)
{
    scan_line(&sheet->rest);
    sheet->line++;
}

static void cell_clear(void *cell)
{
    g_free(((SheetCell *)cell)->text);
}

static SheetCell unquote(Cell cell)
{
    GString *text = g_string_new_len(cell.text.data, (gssize)cell.text.length);
    if (cell.quoted)
        g_string_replace(text, "\"\"", "\"", 0);
    /* An apostrophe keeps a spreadsheet from taking the cell for a formula. */
    if (text->len > 1 && text->str[0] == '\'' &&
        strchr("=+-@", text->str[1 + strspn(text->str + 1, "\"")]))
        g_string_erase(text, 0, 1);
    return (SheetCell){g_strstrip(g_string_free(text, FALSE)), cell.quoted};
}

/* Whether a stray quote has joined separate lines of a file that is typed with tabs. */
static bool joins_typed_lines(const Buffer *cells)
{
    for (size_t i = 0; i < BUFFER_COUNT(cells, Cell); i++) {
        Slice text = BUFFER_ITEMS(cells, Cell)[i].text;
        if (memchr(text.data, '\n', text.length) && memchr(text.data, '\t', text.length))
            return true;
    }
    return false;
}

SheetRow sheet_row(const Sheet *sheet, char separator)
{
    SheetRow result = {.cells = g_array_new(FALSE, FALSE, sizeof(SheetCell)), .after = *sheet};
    g_array_set_clear_func(result.cells, cell_clear);
    g_auto(Buffer) cells = {0};
    Row row = {0};
    row_next(&result.after.rest, separator, true, &row, &cells);
    if (joins_typed_lines(&cells)) {
        result.after = *sheet;
        Slice line = scan_line(&result.after.rest);
        row_next(&line, separator, true, &row, &cells);
    }
    result.after.line += 1 + scan_count_lines(row.text);
    result.text = slice_trim(row.text);
    size_t count = BUFFER_COUNT(&cells, Cell);
    while (count && !slice_trim(BUFFER_ITEMS(&cells, Cell)[count - 1].text).length)
        count--;
    for (size_t i = 0; i < count; i++) {
        SheetCell cell = unquote(BUFFER_ITEMS(&cells, Cell)[i]);
        result.first += result.first == i && !*cell.text;
        g_array_append_val(result.cells, cell);
    }
    return result;
}

void sheet_row_clear(SheetRow *row)
{
    g_clear_pointer(&row->cells, g_array_unref);
}

SheetCell sheet_cell(const SheetRow *row, size_t column)
{
    static char nothing[] = "";
    return column < row->cells->len ? g_array_index(row->cells, SheetCell, column)
                                    : (SheetCell){.text = nothing};
}

size_t sheet_column_named(const SheetRow *row, const char *const *names)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t column = 0; column < row->cells->len; column++) {
        g_string_truncate(name, 0);
        g_autofree char *heading = g_utf8_strdown(sheet_cell(row, column).text, -1);
        for (const char *at = heading; *at && !strchr("([", *at); at++)
            if (!g_ascii_ispunct(*at) && !g_ascii_isspace(*at))
                g_string_append_c(name, *at);
        if (g_strv_contains(names, name->str))
            return column;
    }
    return SHEET_NO_COLUMN;
}

SheetHeader sheet_find_header(Sheet sheet, bool (*is_header)(const SheetRow *row, void *context),
                              void *context)
{
    Slice line;
    for (int i = 0; i <= LIMIT_ROWS_ABOVE_HEADER && sheet_peek(&sheet, &line); i++) {
        for (const char *separator = ROW_SEPARATORS; *separator; separator++) {
            g_auto(SheetRow) row = sheet_row(&sheet, *separator);
            if (is_header(&row, context))
                return (SheetHeader){*separator, sheet.line, row.cells->len, row.text};
        }
        sheet_skip_line(&sheet);
    }
    return (SheetHeader){0};
}
