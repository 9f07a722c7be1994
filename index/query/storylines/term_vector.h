/* The sparse vectors by which stories and clusters are compared. */
#pragma once

#include <stdint.h>

/* A term, or anything else that is known by a number, with a weight above 0. */
typedef struct {
    uint32_t number;
    float weight;
} Weighted;

/* Some of the terms of a vector whose whole length is 1, heaviest first. What is left out is taken
 * to be shared with no other vector. */
typedef struct {
    const Weighted *terms;
    uint32_t count;
} TermVector;

/* Adds to the `*count` items that are sorted heaviest first, and keeps at most `most` of them. */
static inline void weighted_insert(Weighted *items, uint32_t *count, uint32_t most, Weighted added)
{
    if (*count == most && added.weight <= items[most - 1].weight)
        return;
    *count += *count < most;
    uint32_t place = *count - 1;
    for (; place > 0 && items[place - 1].weight < added.weight; place--)
        items[place] = items[place - 1];
    items[place] = added;
}

/* Writes the vector, times `factor`, into an array that has an element for every term. A factor of
 * 0 erases it again. */
static inline void term_vector_scatter(TermVector vector, float factor, float *dense)
{
    for (uint32_t i = 0; i < vector.count; i++)
        dense[vector.terms[i].number] = factor * vector.terms[i].weight;
}

static inline void term_vector_prefetch(TermVector vector)
{
    enum {
        TERMS_PER_CACHE_LINE = 64 / sizeof(Weighted)
    };
    for (uint32_t i = 0; i < vector.count; i += TERMS_PER_CACHE_LINE)
        __builtin_prefetch(vector.terms + i);
}
