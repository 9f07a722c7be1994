/* Sums by UTC hour, sparse and in order. Zero a series to begin. */
#pragma once

#include "base/buffer.h"
#include "index/time/calendar.h"

/* Hours since 1970. The two extremes stand for open bounds, and leave room for arithmetic. */
typedef int32_t Hour;
enum {
    HOUR_NO_START = INT32_MIN / 2,
    HOUR_NO_END = INT32_MAX / 2,
    DAY_HOURS = 24,
};

/* The hour that holds `time`, and the time at which an hour starts. Open bounds stay open. */
Hour hour_of(int64_t time);
int64_t hour_start(Hour hour);

typedef struct {
    Hour hour;
    int32_t judged; /* these two as in ToneSum */
    int64_t tone_sum;
    int64_t count;
    uint64_t generation; /* of its last change. A cell that falls to zero stays, to tell of it */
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

/* The cell of `hour`, which is not before the last one; a zero cell is added if need be. */
HourCell *hours_last(HourSeries *series, Hour hour);

/* Adds the cells of `change` that are not zero, and marks those they touch with `generation`.
 * Returns the first hour touched, or HOUR_NO_END. */
Hour hours_add(HourSeries *series, const HourSeries *change, uint64_t generation);

void hours_drop_before(HourSeries *series, Hour hour);

/* The sum of the hours from `from` up to, but not including, `to`. */
HourCell hours_sum(const HourSeries *series, Hour from, Hour to);
