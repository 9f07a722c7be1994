/* Counts hits and total over a whole selection. */
#pragma once

#include "index/query/aggregate/collector.h"

/* The parameter is a bool that says whether to add up tone, and the answer is a Tally. */
extern const Collector count_collector;
