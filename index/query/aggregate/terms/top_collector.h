/* Counts, for each word, the hits that hold it and its occurrences in them. */
#pragma once

#include "index/query/aggregate/collector.h"

/* The parameter is a TermsOptions. The answer is a GArray, which is given a TermCount for each
 * word, in no particular order. */
extern const Collector top_collector;
