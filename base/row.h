/* Splits CSV and TSV into rows and cells. An archive's reader uses it to find where rows end, and
 * the workers to find their cells. The two must agree, which rules out libcsv, since that reports
 * no offsets.
 *
 * A cell counts as quoted only if its closing quote is followed by a separator or a line end.
 * Otherwise the quotes are part of its text, as in TSV that was written without quoting. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#define ROW_SEPARATORS ",\t;|"

/* Titles and export details above a table's header run to a few lines. */
#define LIMIT_ROWS_ABOVE_HEADER 50

/* As many as a spreadsheet has. */
#define LIMIT_TABLE_COLUMNS 16384

/* How long a row may grow while one of its quotes is open and more text is awaited. */
#define LIMIT_OPEN_QUOTE_BYTES (4 << 20)

typedef struct {
    Slice text;  /* without the quotes or the spaces around it */
    bool quoted; /* if set, a doubled quote in `text` stands for one */
} Cell;

typedef struct {
    Slice text;    /* without its line end */
    size_t cells;  /* the number of cells, which may be more than were stored */
    bool blank;    /* every cell is empty */
    bool unclosed; /* a quote opens and never closes */
} Row;

/* Takes a row off the front of `rest`. Returns false if there is none, or if the row may continue
 * in text that has yet to arrive; `last` says that none will. If `cells` is not NULL, it is filled
 * with up to LIMIT_TABLE_COLUMNS of Cell. */
bool row_next(Slice *rest, char separator, bool last, Row *row, Buffer *cells);

/* Appends the cell as a JSON string. */
void cell_to_json(Cell cell, Buffer *out);
