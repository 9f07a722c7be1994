/* The hourly hits of one query, or the hourly totals under one `where`. Counting fills `pending`
 * and takes no lock; adding that to `sums` is quick, and the owner's to do. */
#pragma once

#include "index/query/tally.h"
#include "window/watch/delta.h"
#include "window/watch/hours.h"

typedef struct {
    const Query *query; /* borrowed, as is `where`; NULL to count totals */
    const Query *where; /* or NULL */
    HourSeries sums;
    HourSeries pending;
    GError *failure; /* of counting; then `pending` means nothing */
    char *error;     /* the owner's: why `sums` is empty */
    uint64_t loaded; /* the owner's: the generation since which `sums` is whole, or 0 */
} Counter;

void counter_clear(Counter *counter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counter, counter_clear)

/* Working memory, for one thread. */
typedef struct {
    QueryContext *query_context; /* borrowed */
    Query *everything;
    Buffer matches;
    HourSeries run;
} Counting;

void counting_init(Counting *counting, QueryContext *query_context, Corpus corpus);
void counting_clear(Counting *counting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counting, counting_clear)

/* Adds the stories of `delta`, an array of DeltaPart, from `from` up to `to`, to the `pending` of
 * each counter. One that fails gets a `failure`, and the others go on. */
void counting_run(Counting *counting, const GArray *delta, Hour from, Hour to,
                  Counter *const *counters, size_t count);
