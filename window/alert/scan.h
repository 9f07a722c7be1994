/* Applies the `spike` and `tone` rules to a query's hits, in the order of their times. Each hit is
 * tested with the stories up to its own time and no others, so the past gives the same alerts as
 * live stories that arrive in order. Live alerts and `spikes` both use it. */
#pragma once

#include "window/alert/rule.h"
#include "window/alert/subject.h"

typedef struct {
    const HourSeries *hits; /* the hourly sums of the subject, from a baseline before `from` */
    const HourSeries *totals;
    Hour from;
    /* Hits are tested up to the end of this range, and alerts before its start are left out. */
    TimeRange reported;
} ScanRange;

/* Updates `episode`, and adds the alerts to the array. Testing the same hits again changes nothing,
 * unless stories have been added since. After a failure, the episode is part of the way through. */
bool scan_run(const AlertSubject *subject, const ScanRange *range, Episode *episode,
              GPtrArray *alerts, GError **error);
