/* A stable radix sort of numbered things by 64-bit keys. Sealing sorts every distinct word and
 * every story, and comparison sorts would take as long as the rest of it. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t item;
} SortEntry;

/* Sorts a buffer of SortEntry by rising key. `spare` is scratch space, and the two buffers may
 * swap their memory. */
void sort_entries(Buffer *entries, Buffer *spare);

/* After sort_entries, this orders each run of equal keys by `compare`, which is given two
 * SortEntry. */
void sort_ties(Buffer *entries, GCompareDataFunc compare, void *context);
