/* Counts every word and pair of the recent period, and keeps those that may trend. */
#pragma once

#include "index/query/aggregate/collector.h"

/* The parameter is what copies_find_first_parts found for the period. The answer is a zeroed
 * Candidates, which it fills. */
extern const Collector recent_collector;
