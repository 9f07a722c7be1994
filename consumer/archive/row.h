/* Cuts CSV and TSV into rows and cells. The reader finds the ends of rows with it, and the workers
 * their cells; the two must agree, and libcsv tells no offsets.
 *
 * A cell is quoted only if its closing quote is followed by a separator or a line end. Otherwise
 * its quotes are its own, as in TSV that was written without quoting. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef struct {
    Slice text;  /* without the quotes or the spaces around it */
    bool quoted; /* so that two quotes in it stand for one */
} Cell;

typedef struct {
    Slice text;    /* without its line end */
    size_t cells;  /* which may be more than were stored */
    bool blank;    /* every cell is empty */
    bool unclosed; /* a quote opens and never closes */
} Row;

/* Takes a row off `rest`. False if there is none, or if more text could still belong to it and this
 * is not the `last`. Unless it is NULL, `cells` is filled with up to LIMIT_TABLE_COLUMNS. */
bool row_next(Slice *rest, char separator, bool last, Row *row, Buffer *cells);

/* Appends the cell as a JSON string. */
void cell_to_json(Cell cell, Buffer *out);
