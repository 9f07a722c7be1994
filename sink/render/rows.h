/* Renders the result of every command. A handler names its columns, and then gives each row's cells
 * in order. They are written as a table, JSON, CSV or TSV, a block at a time, so memory does not
 * grow with the result. One thread uses a Rows at a time. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

typedef enum {
    FORMAT_TABLE,
    FORMAT_JSON, /* one object on each line */
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON_ARRAY,
} RowFormat;

typedef enum {
    CELL_TEXT,
    CELL_TIME, /* RFC 3339 text */
    CELL_INTEGER,
    CELL_NUMBER,
    CELL_SHARE, /* a number that a table shows as a percentage */
    CELL_BOOLEAN,
    CELL_OBJECT,
    CELL_ARRAY,
    CELL_ANY,
} CellType;

typedef struct {
    const char *name;
    CellType type;
    const char *help;
} RowColumn;

typedef struct {
    RowFormat format;
    bool colour;
    int width; /* the terminal's width, or 0 if the output is not a terminal */
    /* With FORMAT_CSV. Excel reads UTF-8 only after a byte-order mark, and would take even a plain
     * name such as -oil for a formula. */
    bool for_excel;
} RowStyle;

typedef enum {
    CHANNEL_RESULT,
    CHANNEL_NOTE,     /* a remark for standard error, without a line end */
    CHANNEL_PROGRESS, /* a line that replaces the one before, on a terminal; empty to erase it */
} OutputChannel;

/* The destination of the output. `write` returns false once the reader has disconnected. */
typedef struct {
    bool (*write)(void *context, OutputChannel channel, Slice bytes);
    void *context;
} Output;

#define MEDIA_TEXT "text/plain; charset=utf-8"
#define MEDIA_JSON "application/json"
#define MEDIA_JSON_LINES "application/x-ndjson"
#define MEDIA_CSV "text/csv; charset=utf-8"
#define MEDIA_TSV "text/tab-separated-values; charset=utf-8"

typedef struct Rows Rows;

Rows *rows_new(RowStyle style, Output output);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

RowStyle rows_style(const Rows *rows);
bool rows_are_json(const Rows *rows);

/* The media type is that of the format, unless a handler that uses rows_write has set another.
 * rows_set_media_type does not copy its argument, so pass a literal. */
const char *rows_media_type(const Rows *rows);
void rows_set_media_type(Rows *rows, const char *media_type);

/* Columns are added before the first cell, and their names are copied. rows_add_columns takes an
 * array that ends with {0}. */
void rows_add_column(Rows *rows, RowColumn column);
void rows_add_columns(Rows *rows, const RowColumn *columns);

void rows_null(Rows *rows);
void rows_text(Rows *rows, Slice text);         /* valid UTF-8 */
void rows_string(Rows *rows, const char *text); /* any bytes; NULL is null */
/* Writes valid UTF-8 that other tables are joined on. CSV and TSV leave a name such as @home as it
 * is, where rows_text would guard it as a formula, unless the style is `for_excel`. */
void rows_name(Rows *rows, Slice name);
void rows_integer(Rows *rows, int64_t value);
void rows_number(Rows *rows, double value); /* NaN is null */
void rows_boolean(Rows *rows, bool value);
void rows_json(Rows *rows, Slice json); /* one valid JSON value on one line */

/* Ends a row. Like every function here that takes a GError, it fails with ERROR_UNAVAILABLE once
 * the reader has disconnected. */
bool rows_end_row(Rows *rows, GError **error);

/* Writes an entire row, given as one valid JSON object on one line. Only for the JSON formats. */
bool rows_object(Rows *rows, Slice json, GError **error);

/* Writes preformatted bytes in place of rows. */
bool rows_write(Rows *rows, Slice bytes, GError **error);

/* A draft gathers rows in memory, so that several threads can render one result. It continues a
 * result that has a row already, and needs the same columns. A table's rows cannot be drafted. */
Rows *rows_new_draft(RowStyle style);

/* Sends what `rows` has buffered and then the draft's rows, and empties the draft. */
bool rows_send_draft(Rows *rows, Rows *draft, GError **error);

/* Sends what is buffered to the output. */
bool rows_flush(Rows *rows, GError **error);

/* Ends a successful result. The code that called the handler does this, not the handler. */
bool rows_finish(Rows *rows, GError **error);

void rows_note(Rows *rows, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Replaces the progress line. Returns false once the reader has disconnected. */
bool rows_progress(Rows *rows, const char *line);

/* Formats a share as a table shows it, such as "7.50%". A tiny share is never rounded to zero. */
void rows_format_share(double share, char *text, size_t size);

/* Returns 0 for a value that two decimal places would show as "-0.00", and otherwise the value. */
double rows_without_negative_zero(double value);
