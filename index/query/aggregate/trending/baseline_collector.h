/* Counts the candidates in one period of the baseline. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/aggregate/trending/candidates.h"

typedef struct {
    const Candidates *candidates;
    const CountTable *first_parts; /* what copies_find_first_parts found for the period */
} BaselinePeriod;

/* The parameter is a BaselinePeriod. The answer is its Candidates, to whose baseline counts the
 * period is added. */
extern const Collector baseline_collector;
