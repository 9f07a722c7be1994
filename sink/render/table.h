/* Aligns cells in columns. Rows are buffered to find the widths, and a wider cell in a later batch
 * widens its column from there on. The first row is the heading. The fields of Table are
 * private. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef struct {
    Buffer columns;
    Buffer cells;
    Buffer text;
    bool past_heading;
} Table;

void table_clear(Table *table);

void table_add_column(Table *table, bool right_aligned);

/* Pass `text` through visible_append first. */
void table_add_cell(Table *table, Slice text);

/* Whether enough rows are buffered that table_write should be called. */
bool table_is_full(const Table *table);

/* Appends the buffered rows to `out` and empties the buffer. The last row must be complete. */
void table_write(Table *table, bool colour, Buffer *out);
