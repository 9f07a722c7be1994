/* What counts as a spike (docs/alerts.md). Live alerts and `spikes` both come from here. */
#pragma once

#include "window/alert/spikes.h"
#include "window/watch/hours.h"

enum {
    RULE_WINDOWS = 3,
    RULE_BASELINE_HOURS = 28 * DAY_HOURS,
    RULE_WARM_UP_HOURS = 3 * DAY_HOURS,
    /* A query fires again only after this many hours without a spike. */
    RULE_QUIET_HOURS = DAY_HOURS,
};

/* The trailing `hours` against the baseline. */
typedef struct {
    int hours;
    HourCell hits;
    int64_t total;
    double expected;
    double surprise;
} RuleWindow;

/* Weighs the windows that end with `hour`, shortest first. False during the warm-up. */
bool rule_weigh(const HourSeries *hits, const HourSeries *totals, Hour hour,
                RuleWindow windows[RULE_WINDOWS]);

/* -log10 of the chance of `hits` or more in `total` tries; 0 unless that is more than expected. */
double rule_surprise(int64_t hits, int64_t total, double share);

/* One query's sums, and the snapshot that they were counted in. */
typedef struct {
    QueryContext *query_context;
    const Snapshot *snapshot;
    const Query *query;
    const Query *where; /* or NULL */
    const HourSeries *hits;
    const HourSeries *totals;
    Sensitivity sensitivity;
} RuleSubject;

/* Tests `hour` unless `*last_spike`, which begins as HOUR_NO_START, has reached it, and moves that
 * on if there is a spike. If the spike follows a quiet day, `*alert` gets a new Alert; `alert` may
 * be NULL. */
bool rule_test(const RuleSubject *subject, Hour hour, Hour *last_spike, Alert **alert,
               GError **error);
