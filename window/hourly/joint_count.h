/* Counts one delta for many subjects together, so that a sentence that several of them match is
 * read by the tone model only once (index/query/tally_batch.h). A large delta is cut into slices,
 * which the idle cores share. */
#pragma once

#include "window/hourly/counting.h"

/* One subject's attempt to count the delta within a time limit. */
typedef struct {
    const CountSubject *subject;
    const atomic_bool *cancelled; /* or NULL */
    /* In microseconds. The subject spends it on its matches, and on its share of the scoring. */
    _Atomic int64_t time_left;
    HourSeries counts;
    /* Set if counting failed, as a query context does, and then `counts` is invalid. */
    GError *failure;
    atomic_bool has_failed;
} CountAttempt;

/* Adds to the `counts` of each attempt. One that fails does not stop the others. It leaves the
 * query context of `counting` with neither a deadline nor a flag that cancels it. */
void joint_count(Counting *counting, const GArray *delta, CountAttempt *attempts, size_t count);
