/* Collects a snapshot's segments on all idle cores. A large segment is selected once, and its
 * stories are then collected in slices, so that one segment can keep several cores busy. */
#pragma once

#include "index/query/aggregate/collector.h"

/* Selects the stories of the snapshot's part number `part`, in the context's segment arena. Returns
 * false if there is nothing to collect. */
bool aggregation_select_part(const Aggregation *aggregation, QueryContext *context, size_t part,
                             SegmentSelection *selected);

/* Leaves every part of the snapshot, collected exactly once, in the initialised `partial`. It does
 * not use the context's executor. */
void aggregation_collect_all(const Aggregation *aggregation, QueryContext *context, void *partial);
