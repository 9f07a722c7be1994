#include "sink/render/table.h"

#include "sink/render/paint.h"
#include "sink/render/visible.h"

enum {
    GUTTER = 2,
    WIDEST_PADDING = 80, /* one long cell must not pad every other row to its length */
    HELD_BYTES = 256 << 10,
};

typedef struct {
    size_t width;
    bool right_aligned;
} TableColumn;

typedef struct {
    size_t offset;
    size_t length;
    size_t width;
} TableCell;

void table_clear(Table *table)
{
    buffer_clear(&table->columns);
    buffer_clear(&table->cells);
    buffer_clear(&table->text);
}

void table_add_column(Table *table, bool right_aligned)
{
    BUFFER_PUSH(&table->columns, TableColumn, (TableColumn){0, right_aligned});
}

void table_add_cell(Table *table, Slice text)
{
    size_t index =
        BUFFER_COUNT(&table->cells, TableCell) % BUFFER_COUNT(&table->columns, TableColumn);
    TableColumn *column = &BUFFER_ITEMS(&table->columns, TableColumn)[index];
    TableCell cell = {table->text.length, text.length, visible_width(text)};
    column->width = MAX(column->width, MIN(cell.width, WIDEST_PADDING));
    BUFFER_PUSH(&table->cells, TableCell, cell);
    buffer_append(&table->text, text.data, text.length);
}

bool table_is_full(const Table *table)
{
    return table->text.length + table->cells.length >= HELD_BYTES;
}

static void write_row(const Table *table, const TableCell *cells, Buffer *out)
{
    const TableColumn *columns = BUFFER_ITEMS(&table->columns, TableColumn);
    /* Padding is written only when text follows it, so that no line ends in spaces. */
    size_t pending_spaces = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&table->columns, TableColumn); i++) {
        size_t padding = columns[i].width - MIN(cells[i].width, columns[i].width);
        pending_spaces += columns[i].right_aligned ? padding : 0;
        if (cells[i].length) {
            text_pad(out, pending_spaces);
            buffer_append(out, table->text.data + cells[i].offset, cells[i].length);
            pending_spaces = 0;
        }
        pending_spaces += GUTTER + (columns[i].right_aligned ? 0 : padding);
    }
}

void table_write(Table *table, bool colour, Buffer *out)
{
    size_t columns = BUFFER_COUNT(&table->columns, TableColumn);
    for (size_t first = 0; first < BUFFER_COUNT(&table->cells, TableCell); first += columns) {
        bool bold = colour && !table->past_heading;
        text_paint(out, bold, PAINT_BOLD);
        write_row(table, BUFFER_ITEMS(&table->cells, TableCell) + first, out);
        text_paint(out, bold, PAINT_RESET);
        text_append(out, "\n");
        table->past_heading = true;
    }
    table->cells.length = 0;
    table->text.length = 0;
}
