/* Draws series as lines of Braille dots. */
#pragma once

#include "base/buffer.h"
#include "sink/render/rows.h"

typedef struct {
    const char *name;     /* valid UTF-8 */
    const double *values; /* one for each point; NaN is a gap */
} PlotLine;

typedef struct {
    const PlotLine *lines;
    size_t line_count;
    size_t point_count;
    CellType unit;           /* CELL_SHARE or CELL_NUMBER */
    const char *first_label; /* under the left end */
    const char *last_label;
} Plot;

/* With colour, the lines share one chart; without, each has its own, on the same scale. Where many
 * points fall in one column of dots, it spans them all, so no peak is lost. */
void plot_draw(const Plot *plot, RowStyle style, Buffer *out);
