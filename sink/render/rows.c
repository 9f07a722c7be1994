#include "sink/render/rows.h"

#include "base/error.h"
#include "base/json_string.h"
#include "base/scan.h"
#include "sink/render/delimited.h"
#include "sink/render/paint.h"
#include "sink/render/table.h"
#include "sink/render/visible.h"

#include <math.h>

enum {
    BLOCK_BYTES = 64 << 10, /* the capacity of a pipe */
    DECIMAL = 10,
    PERCENT = 100,
};

typedef struct {
    char *name;
    Buffer key; /* `,"name":`, or with a brace for the first column */
    CellType type;
} NamedColumn;

struct Rows {
    RowStyle style;
    Output output;
    const char *media_type;
    Buffer columns;
    size_t column; /* the index of the next cell's column */
    bool begun;    /* the heading or the opening bracket is written, or is not wanted */
    bool in_array;
    bool is_draft;
    Buffer block;
    Buffer scratch;
    Table table;
};

Rows *rows_new(RowStyle style, Output output)
{
    static const char *const media_types[] = {
        [FORMAT_TABLE] = MEDIA_TEXT, [FORMAT_JSON] = MEDIA_JSON_LINES, [FORMAT_CSV] = MEDIA_CSV,
        [FORMAT_TSV] = MEDIA_TSV,    [FORMAT_JSON_ARRAY] = MEDIA_JSON,
    };
    Rows *rows = g_new0(Rows, 1);
    rows->style = style;
    rows->output = output;
    rows->media_type = media_types[style.format];
    return rows;
}

Rows *rows_new_draft(RowStyle style)
{
    Rows *draft = rows_new(style, (Output){0});
    draft->begun = draft->in_array = draft->is_draft = true;
    return draft;
}

static NamedColumn *column_at(const Rows *rows, size_t index)
{
    return &BUFFER_ITEMS(&rows->columns, NamedColumn)[index];
}

static size_t column_count(const Rows *rows)
{
    return BUFFER_COUNT(&rows->columns, NamedColumn);
}

void rows_free(Rows *rows)
{
    for (size_t i = 0; i < column_count(rows); i++) {
        g_free(column_at(rows, i)->name);
        buffer_clear(&column_at(rows, i)->key);
    }
    buffer_clear(&rows->columns);
    buffer_clear(&rows->block);
    buffer_clear(&rows->scratch);
    table_clear(&rows->table);
    g_free(rows);
}

RowStyle rows_style(const Rows *rows)
{
    return rows->style;
}

bool rows_are_json(const Rows *rows)
{
    return rows->style.format == FORMAT_JSON || rows->style.format == FORMAT_JSON_ARRAY;
}

const char *rows_media_type(const Rows *rows)
{
    return rows->media_type;
}

void rows_set_media_type(Rows *rows, const char *media_type)
{
    rows->media_type = media_type;
}

void rows_add_column(Rows *rows, RowColumn column)
{
    NamedColumn named = {.name = g_utf8_make_valid(column.name, -1), .type = column.type};
    text_append(&named.key, column_count(rows) ? ",\"" : "{\"");
    json_string_escape(slice_of(named.name), &named.key);
    text_append(&named.key, "\":");
    BUFFER_PUSH(&rows->columns, NamedColumn, named);
    table_add_column(&rows->table, column.type == CELL_INTEGER || column.type == CELL_NUMBER ||
                                       column.type == CELL_SHARE);
}

void rows_add_columns(Rows *rows, const RowColumn *columns)
{
    for (const RowColumn *column = columns; column->name; column++)
        rows_add_column(rows, *column);
}

/* Writes a cell in a format other than JSON. */
static void put_text(Rows *rows, Slice text)
{
    RowFormat format = rows->style.format;
    rows->scratch.length = 0;
    visible_append(text, format == FORMAT_TABLE ? SPACING_FLATTEN : SPACING_KEEP, &rows->scratch);
    if (format == FORMAT_TABLE)
        table_add_cell(&rows->table, text_of(&rows->scratch));
    else if (format == FORMAT_CSV)
        delimited_csv_cell(text_of(&rows->scratch), &rows->block);
    else
        delimited_tsv_cell(text_of(&rows->scratch), &rows->block);
}

static void put_separator(Rows *rows)
{
    if (rows->style.format != FORMAT_TABLE)
        text_append(&rows->block, rows->style.format == FORMAT_CSV ? "," : "\t");
}

static void put_heading(Rows *rows)
{
    if (rows->style.for_excel && column_count(rows))
        text_append(&rows->block, BYTE_ORDER_MARK);
    for (size_t i = 0; i < column_count(rows); i++) {
        if (i)
            put_separator(rows);
        put_text(rows, slice_of(column_at(rows, i)->name));
    }
    if (column_count(rows) && rows->style.format != FORMAT_TABLE)
        text_append(&rows->block, "\n");
}

static void begin_row(Rows *rows)
{
    if (rows->style.format == FORMAT_JSON_ARRAY) {
        text_append(&rows->block, rows->in_array ? ",\n" : "[");
        rows->in_array = true;
    } else if (!rows->begun && !rows_are_json(rows)) {
        put_heading(rows);
    }
    rows->begun = true;
}

static void begin_cell(Rows *rows)
{
    g_assert(rows->column < column_count(rows));
    if (rows->column == 0)
        begin_row(rows);
    const NamedColumn *column = column_at(rows, rows->column);
    if (rows_are_json(rows))
        buffer_append(&rows->block, column->key.data, column->key.length);
    else if (rows->column)
        put_separator(rows);
    rows->column++;
}

/* Writes a cell that needs neither quotes nor escapes. */
static void put_literal(Rows *rows, Slice text)
{
    begin_cell(rows);
    if (rows->style.format == FORMAT_TABLE)
        table_add_cell(&rows->table, text);
    else
        buffer_append(&rows->block, text.data, text.length);
}

void rows_null(Rows *rows)
{
    bool table = rows->style.format == FORMAT_TABLE;
    put_literal(rows, slice_of(rows_are_json(rows) ? "null" : table ? "-" : ""));
}

void rows_text(Rows *rows, Slice text)
{
    begin_cell(rows);
    if (!rows_are_json(rows)) {
        put_text(rows, text);
        return;
    }
    text_append(&rows->block, "\"");
    json_string_escape(text, &rows->block);
    text_append(&rows->block, "\"");
}

void rows_name(Rows *rows, Slice name)
{
    if (!rows_are_json(rows) && !rows->style.for_excel && delimited_is_plain_name(name))
        put_literal(rows, name);
    else
        rows_text(rows, name);
}

void rows_string(Rows *rows, const char *text)
{
    if (!text) {
        rows_null(rows);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    rows_text(rows, slice_of(valid));
}

/* Long series are mostly integers, and printf would take half of their time. */
void rows_integer(Rows *rows, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    char *end = digits + sizeof digits;
    char *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + rest % DECIMAL);
        rest /= DECIMAL;
    } while (rest);
    if (value < 0)
        *--first = '-';
    put_literal(rows, (Slice){first, (size_t)(end - first)});
}

/* Formats a number with the fewest digits that parse back to the same value. */
static void format_exactly(double value, char text[G_ASCII_DTOSTR_BUF_SIZE])
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, formats[i], value),
                           NULL) == value)
            return;
}

void rows_format_share(double share, char *text, size_t size)
{
    static const double smallest_with_two_places = 1e-4;
    bool tiny = share > 0 && share < smallest_with_two_places;
    g_snprintf(text, size, tiny ? "%.1g%%" : "%.2f%%", share * PERCENT);
}

double rows_without_negative_zero(double value)
{
    static const double half_of_last_place = 0.005;
    return fabs(value) < half_of_last_place ? 0 : value;
}

void rows_number(Rows *rows, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "0";
    if (!isfinite(value)) {
        rows_null(rows);
        return;
    }
    if (rows->style.format != FORMAT_TABLE) {
        if (value != 0)
            format_exactly(value, text);
    } else if (column_at(rows, rows->column)->type == CELL_SHARE) {
        rows_format_share(value, text, sizeof text);
    } else {
        g_ascii_formatd(text, sizeof text, "%.2f", rows_without_negative_zero(value));
    }
    put_literal(rows, slice_of(text));
}

void rows_boolean(Rows *rows, bool value)
{
    if (rows->style.format == FORMAT_TABLE)
        put_literal(rows, slice_of(value ? "yes" : ""));
    else
        put_literal(rows, slice_of(value ? "true" : "false"));
}

void rows_json(Rows *rows, Slice json)
{
    bool is_number = json.length && (*json.data == '-' || g_ascii_isdigit(*json.data));
    if (rows_are_json(rows) || is_number) {
        put_literal(rows, json);
        return;
    }
    g_auto(Buffer) escaped = {0};
    visible_append_json(json, &escaped);
    rows_text(rows, text_of(&escaped));
}

static bool send_block(Rows *rows, GError **error)
{
    Slice block = text_of(&rows->block);
    if (rows_are_json(rows) && rows->style.width) {
        rows->scratch.length = 0;
        visible_append_json(block, &rows->scratch);
        block = text_of(&rows->scratch);
    }
    rows->block.length = 0;
    if (block.length == 0 || rows->output.write(rows->output.context, CHANNEL_RESULT, block))
        return true;
    g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE, "the reader of the result has left");
    return false;
}

static bool send_when_full(Rows *rows, GError **error)
{
    if (rows->is_draft)
        return true;
    if (table_is_full(&rows->table))
        return rows_flush(rows, error);
    return rows->block.length < BLOCK_BYTES || send_block(rows, error);
}

static bool close_row(Rows *rows, GError **error)
{
    if (rows->style.format != FORMAT_TABLE && rows->style.format != FORMAT_JSON_ARRAY)
        text_append(&rows->block, "\n");
    return send_when_full(rows, error);
}

bool rows_end_row(Rows *rows, GError **error)
{
    g_assert(rows->column == column_count(rows));
    rows->column = 0;
    if (rows_are_json(rows))
        text_append(&rows->block, "}");
    return close_row(rows, error);
}

bool rows_object(Rows *rows, Slice json, GError **error)
{
    g_assert(rows_are_json(rows));
    begin_row(rows);
    buffer_append(&rows->block, json.data, json.length);
    return close_row(rows, error);
}

bool rows_write(Rows *rows, Slice bytes, GError **error)
{
    rows->begun = true;
    table_write(&rows->table, rows->style.colour, &rows->block);
    buffer_append(&rows->block, bytes.data, bytes.length);
    return send_when_full(rows, error);
}

bool rows_flush(Rows *rows, GError **error)
{
    table_write(&rows->table, rows->style.colour, &rows->block);
    return send_block(rows, error);
}

bool rows_send_draft(Rows *rows, Rows *draft, GError **error)
{
    draft->output = rows->output;
    return rows_flush(rows, error) && send_block(draft, error);
}

bool rows_finish(Rows *rows, GError **error)
{
    if (!rows->begun)
        begin_row(rows);
    if (rows->in_array)
        text_append(&rows->block, "]\n");
    return rows_flush(rows, error);
}

void rows_note(Rows *rows, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *note = g_strdup_vprintf(format, values);
    va_end(values);
    rows->output.write(rows->output.context, CHANNEL_NOTE, slice_of(note));
}

bool rows_progress(Rows *rows, const char *line)
{
    return rows->output.write(rows->output.context, CHANNEL_PROGRESS, slice_of(line));
}
