#include "sink/render/plot.h"

#include "sink/render/paint.h"
#include "sink/render/visible.h"

#include <math.h>

enum {
    DOTS_ACROSS = 2, /* in one Braille character */
    DOTS_DOWN = 4,
    BRAILLE_BLANK = 0x2800,
    CHART_ROWS = 13,
    ROWS_BETWEEN_LABELS = 4,
    LABEL_WIDTH = 8,
    MARGIN = LABEL_WIDTH + 2,
    DEFAULT_WIDTH = 100,
    NARROWEST_CHART = 20,
    LONGEST_LABEL = 32,
};

static const char *const palette[] = {PAINT_CYAN,  PAINT_YELLOW, PAINT_MAGENTA,
                                      PAINT_GREEN, PAINT_BLUE,   PAINT_RED};

typedef struct {
    uint8_t dots;
    uint8_t paint; /* the palette index of the last line drawn here */
} Glyph;

typedef struct {
    const Plot *plot;
    bool colour;
    double low;
    double high;
    size_t columns;
    Glyph *glyphs;
} Chart;

static void find_scale(Chart *chart)
{
    const Plot *plot = chart->plot;
    for (size_t line = 0; line < plot->line_count; line++) {
        for (size_t point = 0; point < plot->point_count; point++) {
            chart->low = fmin(chart->low, plot->lines[line].values[point]);
            chart->high = fmax(chart->high, plot->lines[line].values[point]);
        }
    }
    if (chart->high == chart->low)
        chart->high = 1;
}

typedef struct {
    long x;
    long y; /* from the top */
} Dot;

static Dot place(const Chart *chart, size_t point, double value)
{
    double across = (double)point / (double)MAX(chart->plot->point_count - 1, 1);
    double down = (chart->high - value) / (chart->high - chart->low);
    return (Dot){lround(across * (double)(chart->columns * DOTS_ACROSS - 1)),
                 lround(down * (CHART_ROWS * DOTS_DOWN - 1))};
}

static void join(Chart *chart, Dot from, Dot to, uint8_t paint)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    long steps = MAX(MAX(to.x - from.x, labs(to.y - from.y)), 1);
    for (long step = 0; step <= steps; step++) {
        double done = (double)step / (double)steps;
        size_t x = (size_t)(from.x + lround(done * (double)(to.x - from.x)));
        size_t y = (size_t)(from.y + lround(done * (double)(to.y - from.y)));
        Glyph *glyph = &chart->glyphs[y / DOTS_DOWN * chart->columns + x / DOTS_ACROSS];
        glyph->dots |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
        glyph->paint = paint;
    }
}

static void trace(Chart *chart, const double *values, uint8_t paint)
{
    for (size_t point = 0; point < chart->plot->point_count; point++) {
        if (isnan(values[point]))
            continue;
        size_t previous = point && !isnan(values[point - 1]) ? point - 1 : point;
        join(chart, place(chart, previous, values[previous]), place(chart, point, values[point]),
             paint);
    }
}

static void write_axis(const Chart *chart, size_t row, Buffer *out)
{
    char label[LONGEST_LABEL] = "";
    double value = chart->high - (chart->high - chart->low) * (double)row / (CHART_ROWS - 1);
    bool labelled = row % ROWS_BETWEEN_LABELS == 0;
    if (labelled && chart->plot->unit == CELL_SHARE)
        rows_format_share(value, label, sizeof label);
    else if (labelled)
        g_snprintf(label, sizeof label, "%.2f", rows_without_negative_zero(value));
    text_pad(out, LABEL_WIDTH - MIN(strlen(label), LABEL_WIDTH));
    text_append(out, label);
    text_append(out, labelled ? " ┤" : " │");
}

static void write_glyphs(const Chart *chart, const Glyph *glyphs, Buffer *out)
{
    size_t blanks = 0;
    int paint = -1;
    for (const Glyph *glyph = glyphs; glyph < glyphs + chart->columns; glyph++) {
        if (!glyph->dots) {
            blanks++;
            continue;
        }
        text_pad(out, blanks);
        blanks = 0;
        text_paint(out, chart->colour && glyph->paint != paint, palette[glyph->paint]);
        paint = glyph->paint;
        char *room = buffer_reserve(out, sizeof(gunichar));
        out->length += (size_t)g_unichar_to_utf8(BRAILLE_BLANK + glyph->dots, room);
    }
    text_paint(out, chart->colour, PAINT_RESET);
    text_append(out, "\n");
}

static void write_times(const Chart *chart, Buffer *out)
{
    text_pad(out, MARGIN - 1);
    text_append(out, "└");
    for (size_t i = 0; i < chart->columns; i++)
        text_append(out, "─");
    text_append(out, "\n");
    text_pad(out, MARGIN);
    text_append(out, chart->plot->first_label);
    if (chart->plot->point_count > 1) {
        size_t used = strlen(chart->plot->first_label) + strlen(chart->plot->last_label);
        text_pad(out, chart->columns > used ? chart->columns - used : 1);
        text_append(out, chart->plot->last_label);
    }
    text_append(out, "\n");
}

static void draw_chart(Chart *chart, const PlotLine *lines, size_t count, Buffer *out)
{
    memset(chart->glyphs, 0, CHART_ROWS * chart->columns * sizeof(Glyph));
    text_pad(out, MARGIN);
    for (size_t i = 0; i < count; i++) {
        trace(chart, lines[i].values, (uint8_t)i);
        text_paint(out, chart->colour, palette[i]);
        text_append(out, i ? "   ━ " : "━ ");
        visible_append(slice_of(lines[i].name), SPACING_FLATTEN, out);
        text_paint(out, chart->colour, PAINT_RESET);
    }
    text_append(out, "\n");
    for (size_t row = 0; row < CHART_ROWS; row++) {
        write_axis(chart, row, out);
        write_glyphs(chart, chart->glyphs + row * chart->columns, out);
    }
    write_times(chart, out);
}

void plot_draw(const Plot *plot, RowStyle style, Buffer *out)
{
    int width = style.width ? style.width : DEFAULT_WIDTH;
    Chart chart = {.plot = plot,
                   .colour = style.colour,
                   .columns = (size_t)MAX(width - MARGIN - 1, NARROWEST_CHART)};
    g_autofree Glyph *glyphs = g_new(Glyph, CHART_ROWS * chart.columns);
    chart.glyphs = glyphs;
    find_scale(&chart);
    size_t together = style.colour ? G_N_ELEMENTS(palette) : 1;
    for (size_t first = 0; first < plot->line_count; first += together) {
        if (first)
            text_append(out, "\n");
        draw_chart(&chart, plot->lines + first, MIN(together, plot->line_count - first), out);
    }
}
