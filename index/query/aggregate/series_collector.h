/* Counts hits and total in each bucket of time. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/aggregate/series_layout.h"

/* The parameter is a SeriesLayout. The answer is a `Series *`, which the caller then owns. */
extern const Collector series_collector;
