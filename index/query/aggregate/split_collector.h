/* Counts a series for each of some values of a field. */
#pragma once

#include "index/query/aggregate/field_values.h"
#include "index/query/aggregate/series_layout.h"

typedef struct {
    const SeriesLayout *layout;
    Slice field;
    const FieldValue *const *values; /* those that get a series */
    size_t count;
} Split;

/* The parameter is a Split. The answer is a GPtrArray, which is given a Series for each value. */
extern const Collector split_collector;
