/* Counts, for each word, the hits that hold it and its occurrences in them. */
#pragma once

#include "index/query/aggregate/collector.h"

/* The parameter is a TermsOptions. The answer is a TermRanking, which is offered each word. */
extern const Collector top_collector;
