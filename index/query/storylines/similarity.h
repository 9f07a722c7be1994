/* How strongly two clusters seem to report one event. It is the cosine of their centroids, lowered
 * for each reason to doubt it. bench/storylines.py measures the effect of the constants. */
#pragma once

#include "index/query/storylines/centroids.h"

/* A dot product, and the largest of the products that it sums. */
typedef struct {
    float sum;
    float largest;
} DotProduct;

static inline void dot_product_add(DotProduct *dot, float product)
{
    dot->sum += product;
    dot->largest = MAX(dot->largest, product);
}

/* `dense` is from term_vector_scatter. */
static inline DotProduct dot_product_of(const float *dense, TermVector vector)
{
    DotProduct dot = {0};
    for (uint32_t i = 0; i < vector.count; i++)
        dot_product_add(&dot, dense[vector.terms[i].number] * vector.terms[i].weight);
    return dot;
}

/* `cosine` is the dot product of the two centroids' vectors. The result is from 0 to 1. */
float similarity_of(DotProduct cosine, const Centroid *a, const Centroid *b);
