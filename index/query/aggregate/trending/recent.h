/* Finds the candidates of `trending` in the recent period. */
#pragma once

#include "index/query/aggregate/trending/candidates.h"

/* Fills zeroed candidates, all but their counts in the baseline. */
void recent_count(QueryContext *context, const Snapshot *snapshot, const Selection *period,
                  Candidates *candidates);
