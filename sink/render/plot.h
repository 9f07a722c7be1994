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
    const char *first_label; /* printed under the left end of the time axis */
    const char *last_label;
} Plot;

/* Appends the chart to `out`. With colour the lines share one chart, and without it each line has
 * its own, on the same scale. Where many points fall in one column of dots, the column spans all
 * their values, so no peak is lost. */
void plot_draw(const Plot *plot, RowStyle style, Buffer *out);
