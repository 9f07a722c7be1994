/* Reads the small tables that people type or save from a spreadsheet, such as watch lists and
 * lexicons. Typed lines may differ in form, so the caller looks at each and chooses its separator.
 */
#pragma once

#include "base/row.h"

/* A position in a table. A copy moves on its own, and shares the text. */
typedef struct {
    Slice rest;
    size_t line; /* the number of the line at which `rest` starts */
} Sheet;

/* Returns a copy of the file without its byte-order marks, and with plain spaces and line ends, and
 * sets `sheet` to its start. Free it with g_free. Fails with ERROR_USAGE unless it is UTF-8. */
char *sheet_open(Slice file, Sheet *sheet, GError **error);

/* Moves to the next line that is not empty, a row of empty cells or a `#` comment, and sets `line`
 * to it, trimmed. It stays there until the caller skips it. Returns false at the end. */
bool sheet_peek(Sheet *sheet, Slice *line);
void sheet_skip_line(Sheet *sheet);

typedef struct {
    char *text;  /* trimmed, and without the quoting or the apostrophe that a spreadsheet adds */
    bool quoted; /* the file had it in quotes */
} SheetCell;

typedef struct {
    GArray *cells; /* of SheetCell, without the empty ones at the end */
    size_t first;  /* the first cell that is not empty */
    Slice text;
    Sheet after; /* the position after this row */
} SheetRow;

/* Splits the row at the sheet's position, which a quoted cell may carry over several lines. */
SheetRow sheet_row(const Sheet *sheet, char separator);
void sheet_row_clear(SheetRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SheetRow, sheet_row_clear)

/* The cell is empty if the row has no such column. */
SheetCell sheet_cell(const SheetRow *row, size_t column);

/* The number of cells from the first to the last that is not empty. */
static inline size_t sheet_row_width(const SheetRow *row)
{
    return row->cells->len - row->first;
}

#define SHEET_NO_COLUMN SIZE_MAX

/* The first column whose heading is one of `names`, or SHEET_NO_COLUMN. They are in lower case, end
 * with NULL, and match whatever the heading's spaces, punctuation and remarks in brackets. */
size_t sheet_column_named(const SheetRow *row, const char *const *names);

typedef struct {
    char separator; /* 0 if the table has no header */
    size_t line;
    size_t width; /* the number of columns up to the last that has a heading */
    Slice text;
} SheetHeader;

/* Finds the first of the top rows for which, with some separator, `is_header` returns true. */
SheetHeader sheet_find_header(Sheet sheet, bool (*is_header)(const SheetRow *row, void *context),
                              void *context);
