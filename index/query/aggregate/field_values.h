/* The values of a field, such as the sources, and the stories that have each. */
#pragma once

#include "index/query/aggregate/collector.h"

/* The stories of one segment that have a value, whether or not they are selected. */
typedef struct {
    Slice term;     /* the folded value; empty for the stories that lack the field */
    Slice spelling; /* its commonest spelling in the segment */
    const uint32_t *stories;
    size_t count;
} ValueStories;

typedef void (*ValueVisitor)(SegmentSelection *selected, const ValueStories *value, void *data);

/* Visits each value that `field` has in the segment, and last the stories that have none. */
void field_values_visit(SegmentSelection *selected, Slice field, ValueVisitor visit, void *data);

typedef struct {
    char *term;
    char *spelling;
    uint32_t spelled_by; /* the first part of the snapshot that has the value gives the spelling */
    int64_t hits;
    int64_t total;
} FieldValue;

/* Sorts an array of FieldValue, with the most hits first. */
void field_values_rank(GPtrArray *values);

/* Ranks the values of a field. The parameter is the field's name in lower case. The answer is a new
 * `GPtrArray *` of FieldValue: those that have selected stories, with the most hits first. */
extern const Collector field_value_collector;
