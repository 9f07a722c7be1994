/* The rule that decides what is a spike (docs/alerts.md). Live alerts and the `spikes` command both
 * use it. */
#pragma once

#include "window/alert/alert.h"
#include "window/alert/sensitivity.h"
#include "window/hourly/hours.h"

enum {
    RULE_WINDOWS = 3,
    RULE_BASELINE_HOURS = 28 * DAY_HOURS,
    RULE_WARM_UP_HOURS = 3 * DAY_HOURS,
    /* A query fires again only after this many hours without a spike. */
    RULE_QUIET_HOURS = DAY_HOURS,
};

/* The counts of the trailing `hours`, and how they compare with the baseline. */
typedef struct {
    int hours;
    HourCell hits;
    int64_t total;
    double expected;
    double surprise;
} RuleWindow;

/* Computes the windows that end with `hour`, shortest first. Returns false during the warm-up, when
 * there is too little history for a baseline. */
bool rule_compute_windows(const HourSeries *hits, const HourSeries *totals, Hour hour,
                          RuleWindow windows[RULE_WINDOWS]);

/* Returns -log10 of the binomial probability of `hits` or more in `total` trials, each with
 * probability `share`. Returns 0 if `hits` is no more than expected. */
double rule_surprise(int64_t hits, int64_t total, double share);

/* An hour whose counts stand out. It is a spike if its stories also come from enough sources. */
typedef struct {
    Hour hour;
    RuleWindow windows[RULE_WINDOWS];
} RuleCandidate;

/* Fills in `candidate` and returns true if the counts of `hour` stand out. It reads no stories. */
bool rule_find_candidate(const HourSeries *hits, const HourSeries *totals, Hour hour,
                         Sensitivity sensitivity, RuleCandidate *candidate);

/* The query that a candidate was found for, and the snapshot that its sums were counted in. */
typedef struct {
    QueryContext *query_context;
    const Snapshot *snapshot;
    const Query *query;
    const Query *where; /* or NULL */
    Sensitivity sensitivity;
} RuleSubject;

/* Reads the candidate's stories, and stores its hour in `*last_spike` if it is a spike. Hours up to
 * `*last_spike`, which starts as HOUR_NO_START, are not tested again. If the previous spike was
 * more than RULE_QUIET_HOURS earlier and `alert` is not NULL, `*alert` receives a new Alert. A
 * failure changes neither. */
bool rule_confirm(const RuleSubject *subject, const RuleCandidate *candidate, Hour *last_spike,
                  Alert **alert, GError **error);
