/* Counts the original stories of the baseline that use each candidate of `trending`. */
#pragma once

#include "index/query/aggregate/trending/candidates.h"

/* The baseline is this many times as long as the recent period. For a day, that has each weekday
 * once. */
enum {
    BASELINE_PERIODS = 7
};

/* The baseline is read in periods as long as `recent`, so that a sentence is as likely to be a copy
 * in them as in that one. */
void baseline_count(QueryContext *context, const Snapshot *snapshot, const Selection *recent,
                    Candidates *candidates);
