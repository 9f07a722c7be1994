/* Aligns cells in columns. It holds the first rows back to learn the widths; a wider cell that
 * comes later widens its column from there on. The first row is the heading. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef struct {
    Buffer columns; /* private, as are the rest */
    Buffer cells;
    Buffer text;
    bool past_heading;
} Table;

void table_clear(Table *table);

void table_add_column(Table *table, bool right_aligned);

/* `text` has been through visible_append. */
void table_add_cell(Table *table, Slice text);

/* Whether so much is held back that it should be written. */
bool table_is_full(const Table *table);

/* Appends the rows held back, which are whole, and forgets them. */
void table_write(Table *table, bool colour, Buffer *out);
