/* A sparse series of sums by UTC hour, in order of time. A zeroed HourSeries is empty. */
#pragma once

#include "base/buffer.h"
#include "index/time/calendar.h"

/* Hours since 1970. HOUR_NO_START and HOUR_NO_END stand for open bounds, and are small enough that
 * arithmetic on them does not overflow. */
typedef int32_t Hour;
enum {
    HOUR_NO_START = INT32_MIN / 2,
    HOUR_NO_END = INT32_MAX / 2,
    DAY_HOURS = 24,
};

/* Convert between a time and the hour that contains it. An open bound stays open. */
Hour hour_of(int64_t time);
int64_t hour_start(Hour hour);

typedef struct {
    Hour hour;
    int32_t scored;   /* the number of stories that have a tone, as in ToneSum */
    int32_t negative; /* how many of those are negative */
    /* The sum of those stories' tones. */
    int64_t tone_sum;
    int64_t count;
    /* The generation of the cell's last change. A cell whose sums fall to zero is kept, so that
     * readers learn of that change too. */
    uint64_t generation;
} HourCell;

typedef struct {
    HourCell *cells;
    uint32_t count;
    uint32_t capacity;
} HourSeries;

void hours_clear(HourSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HourSeries, hours_clear)

/* The index of the first cell at or after `hour`. */
uint32_t hours_find(const HourSeries *series, Hour hour);

/* Returns the cell of `hour`, appending a zeroed one if need be. `hour` must not be earlier than
 * the last cell's. */
HourCell *hours_last(HourSeries *series, Hour hour);

/* Adds the non-zero cells of `change` to `series`, and stamps the cells that change with
 * `generation`. Returns the earliest hour that changed, or HOUR_NO_END. */
Hour hours_add(HourSeries *series, const HourSeries *change, uint64_t generation);

void hours_drop_before(HourSeries *series, Hour hour);

/* The sum of the hours from `from` up to, but not including, `to`. */
HourCell hours_sum(const HourSeries *series, Hour from, Hour to);
