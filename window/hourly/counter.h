/* Counts the hourly hits of one query, or the hourly totals under one `where`. Counting is slow,
 * and writes only to `pending`, so it needs no lock. The counter's owner then adds `pending` to
 * `sums`, which is quick enough to do under a lock. */
#pragma once

#include "index/query/tally.h"
#include "window/hourly/delta.h"
#include "window/hourly/hours.h"

typedef struct {
    const Query *query; /* borrowed, as is `where`; NULL to count totals */
    const Query *where; /* or NULL */
    HourSeries sums;
    HourSeries pending;
    GError *failure; /* set if counting failed, and then `pending` is invalid */
    /* Set by the owner: the reason why `sums` is empty, or NULL. */
    char *error;
    /* Set by the owner: the generation at which `sums` became complete, or 0 if it is not. */
    uint64_t loaded;
} Counter;

void counter_clear(Counter *counter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counter, counter_clear)

/* Scratch memory for counting. One thread uses it. */
typedef struct {
    QueryContext *query_context; /* borrowed */
    Query *everything;
    Buffer matches;
    HourSeries run;
} Counting;

void counting_init(Counting *counting, QueryContext *query_context, Corpus corpus);
void counting_clear(Counting *counting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counting, counting_clear)

/* Counts the stories of `delta`, an array of DeltaPart, into each counter's `pending`. Only hours
 * from `from` up to but excluding `to` are counted. If a counter fails, its `failure` is set and
 * the others continue. */
void counting_run(Counting *counting, const GArray *delta, Hour from, Hour to,
                  Counter *const *counters, size_t count);
