/* The one renderer of results. A handler names its columns, then gives each row's cells in order;
 * they leave as a table, JSON, CSV or TSV, in blocks, so memory does not grow with the result.
 * One thread uses it at a time. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

typedef enum {
    FORMAT_TABLE,
    FORMAT_JSON, /* an object a line */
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
    int width; /* of the terminal; 0 if the output goes elsewhere */
} RowStyle;

typedef enum {
    CHANNEL_RESULT,
    CHANNEL_NOTE,     /* a remark for standard error, without a line end */
    CHANNEL_PROGRESS, /* a line that replaces the one before, on a terminal; empty to erase it */
} OutputChannel;

/* Where the bytes go. `write` returns false once the reader has left. */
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

/* The format's, unless a handler that uses rows_write has named another, which must be a literal.
 */
const char *rows_media_type(const Rows *rows);
void rows_set_media_type(Rows *rows, const char *media_type);

/* Adds a column, or all of an array that ends with {0}, before the first cell. Names are copied. */
void rows_add_column(Rows *rows, RowColumn column);
void rows_add_columns(Rows *rows, const RowColumn *columns);

void rows_null(Rows *rows);
void rows_text(Rows *rows, Slice text);         /* valid UTF-8 */
void rows_string(Rows *rows, const char *text); /* any bytes; NULL is null */
void rows_integer(Rows *rows, int64_t value);
void rows_number(Rows *rows, double value); /* NaN is null */
void rows_boolean(Rows *rows, bool value);
void rows_json(Rows *rows, Slice json); /* one valid JSON value on one line */

/* Ends a row. Fails with ERROR_UNAVAILABLE once the reader has left. */
bool rows_end_row(Rows *rows, GError **error);

/* In the JSON formats, gives a whole row as one valid JSON object on one line. Fails likewise. */
bool rows_object(Rows *rows, Slice json, GError **error);

/* Writes bytes that are laid out already, in place of rows. Fails likewise. */
bool rows_write(Rows *rows, Slice bytes, GError **error);

/* Sends on what is buffered. Fails likewise. */
bool rows_flush(Rows *rows, GError **error);

/* Ends a result that succeeded. The handler's caller does this. */
bool rows_finish(Rows *rows, GError **error);

void rows_note(Rows *rows, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* False once the reader has left. */
bool rows_progress(Rows *rows, const char *line);

/* A share as a table shows it, such as "7.50%". One that is not zero never reads as zero. */
void rows_format_share(double share, char *text, size_t size);
