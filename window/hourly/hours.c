#include "window/hourly/hours.h"

Hour hour_of(int64_t time)
{
    int64_t bounded = CLAMP(time, HOUR_NO_START * HOUR_MS, HOUR_NO_END * HOUR_MS);
    return (Hour)(calendar_floor(bounded, HOUR_MS) / HOUR_MS);
}

int64_t hour_start(Hour hour)
{
    if (hour <= HOUR_NO_START)
        return TIME_NO_START;
    return hour >= HOUR_NO_END ? TIME_NO_END : hour * HOUR_MS;
}

void hours_clear(HourSeries *series)
{
    g_free(series->cells);
    *series = (HourSeries){0};
}

uint32_t hours_find(const HourSeries *series, Hour hour)
{
    uint32_t low = 0;
    uint32_t high = series->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (series->cells[middle].hour < hour)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void make_room(HourSeries *series, uint32_t added)
{
    uint32_t needed = series->count + added;
    if (needed <= series->capacity)
        return;
    series->capacity = needed + needed / 4;
    series->cells = g_renew(HourCell, series->cells, series->capacity);
}

HourCell *hours_last(HourSeries *series, Hour hour)
{
    if (series->count == 0 || series->cells[series->count - 1].hour != hour) {
        make_room(series, 1);
        series->cells[series->count++] = (HourCell){.hour = hour};
    }
    return &series->cells[series->count - 1];
}

static bool is_zero(const HourCell *cell)
{
    return cell->count == 0 && cell->scored == 0 && cell->negative == 0 && cell->tone_sum == 0;
}

static void add_cell(HourCell *sum, const HourCell *cell)
{
    sum->count += cell->count;
    sum->scored += cell->scored;
    sum->negative += cell->negative;
    sum->tone_sum += cell->tone_sum;
}

static uint32_t count_new_hours(const HourSeries *series, const HourSeries *change)
{
    uint32_t added = 0;
    uint32_t at = change->count ? hours_find(series, change->cells[0].hour) : 0;
    for (uint32_t i = 0; i < change->count; i++) {
        const HourCell *cell = &change->cells[i];
        while (at < series->count && series->cells[at].hour < cell->hour)
            at++;
        added += !is_zero(cell) && (at == series->count || series->cells[at].hour != cell->hour);
    }
    return added;
}

/* Merges from the back and in place, so a change to the newest hours touches no others. */
Hour hours_add(HourSeries *series, const HourSeries *change, uint64_t generation)
{
    uint32_t added = count_new_hours(series, change);
    make_room(series, added);
    uint32_t read = series->count;
    series->count += added;
    uint32_t write = series->count;
    Hour first = HOUR_NO_END;
    for (uint32_t i = change->count; i-- > 0;) {
        const HourCell *cell = &change->cells[i];
        if (is_zero(cell))
            continue;
        while (read > 0 && series->cells[read - 1].hour > cell->hour)
            series->cells[--write] = series->cells[--read];
        HourCell sum = {.hour = cell->hour};
        if (read > 0 && series->cells[read - 1].hour == cell->hour)
            sum = series->cells[--read];
        add_cell(&sum, cell);
        sum.generation = generation;
        series->cells[--write] = sum;
        first = cell->hour;
    }
    return first;
}

void hours_drop_before(HourSeries *series, Hour hour)
{
    uint32_t dropped = hours_find(series, hour);
    if (dropped == 0)
        return;
    series->count -= dropped;
    memmove(series->cells, series->cells + dropped, series->count * sizeof(HourCell));
    if (series->count < series->capacity / 2) {
        series->capacity = series->count;
        series->cells = g_renew(HourCell, series->cells, series->capacity);
    }
}

HourCell hours_sum(const HourSeries *series, Hour from, Hour to)
{
    HourCell sum = {.hour = from};
    for (uint32_t i = hours_find(series, from); i < series->count && series->cells[i].hour < to;
         i++)
        add_cell(&sum, &series->cells[i]);
    return sum;
}
