/* The hourly sums of one query, kept in step with a series of snapshots. Counting is slow, and
 * writes only to `pending`, so it needs no lock. The counter's owner then adds `pending` to `sums`,
 * which is quick enough to do under a lock.
 *
 * A counter's history is counted by a background job, and so is any change that it is too slow to
 * count at once. When the job is done, the counter counts what has changed in the meantime, and is
 * in step again. The history goes straight to `sums`, which no other thread reads until `loaded` is
 * set, so `pending` only ever holds what has changed since. */
#pragma once

#include "window/hourly/background.h"

typedef struct {
    CountSubject subject; /* its queries are borrowed */
    bool started;         /* its history has been counted, or is being counted */
    CountJob *job;        /* NULL while `sums` and `pending` cover the newest snapshot */
    HourSeries sums;
    HourSeries pending;
    GError *failure; /* set if counting failed, and then `pending` is invalid */
    /* Set by the owner: the reason why `sums` is empty, or NULL. */
    char *error;
    /* Set by the owner: the generation at which `sums` became complete, or 0 if it is not. */
    uint64_t loaded;
} Counter;

/* Forgets all counts and errors, and cancels the job. The subject stays. */
void counter_clear(Counter *counter);

/* What counters do their counting with. All of it is borrowed. */
typedef struct {
    Counting *counting;
    Background *background;
    const atomic_bool *cancelled;
    /* A counter that needs more than this many microseconds for one change is given a job. */
    int64_t time_limit;
} CounterTools;

/* Starts a job for the history of each counter in the array that has not started or failed. */
void counters_start(const GPtrArray *counters, Background *background, Snapshot *snapshot);

/* Brings the `pending` of each started counter up to `change->after`, unless it has a job that is
 * not done, or runs out of time and is given one. A counter that has no job must cover
 * `change->before`. If a counter fails, its `failure` is set and the others continue. */
void counters_advance(const GPtrArray *counters, const CounterTools *tools,
                      const SnapshotChange *change);
