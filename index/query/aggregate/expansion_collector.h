/* Lists the stored words that one atom of a query stands for, over all segments. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/explain.h"

typedef struct {
    const Atom *atom; /* of the selection's query; not ATOM_ANY */
    size_t listed;    /* how many of the commonest words to return */
} ExpansionOptions;

/* The parameter is an ExpansionOptions, and the mode is SELECT_NONE. The answer is an
 * ExplainedPart, of which it sets `word_count` and `words`. */
extern const Collector expansion_collector;
