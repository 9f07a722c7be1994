/* Counts the n-grams of one ten-minute slot, by station and show. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/ngrams.h"

typedef struct {
    NgramVisitor visit;
    void *data;
    bool done; /* set once the visitor wants no more rows */
} NgramOutput;

/* The parameter is the unsigned number of words in an n-gram, and the answer is an NgramOutput that
 * is given the rows. It is run by intervals of NGRAM_SLOT_MS. */
extern const Collector ngram_collector;
