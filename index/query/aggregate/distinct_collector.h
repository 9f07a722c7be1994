/* Finds the different titles among the stories of each bucket, and of each value of a field. */
#pragma once

#include "index/query/aggregate/collector.h"
#include "index/query/support/count_table.h"

typedef struct {
    const Buckets *buckets;
    bool tone;
    Slice field;              /* its data is NULL if the stories are not split by a field */
    const CountTable *values; /* the terms of the field's values that are to be counted */
} DistinctRequest;

/* The copies of one title in one bucket. A story without a title has one of these to itself. */
typedef struct {
    int64_t tone_sum; /* over the `scored` copies that are hits and have a tone */
    uint32_t scored;
    uint32_t bucket;
    uint32_t value; /* its number in DistinctRequest.values, or 0 without a field */
    bool hit;
} DistinctTitle;

typedef struct {
    void (*visit)(const DistinctTitle *title, void *data);
    void *data;
} DistinctVisitor;

/* The parameter is a DistinctRequest, and the mode is SELECT_TOTALS. In place of an answer it takes
 * a DistinctVisitor, which it calls for each title in no particular order. */
extern const Collector distinct_collector;
