/* Counts of the n-grams of one slot. They are exported in the order in which they first occur, so
 * the table remembers which story brought each key. That lets a merge restore the order. */
#pragma once

#include "index/query/support/count_table.h"

/* Orders the stories of a slot as time_order.h does. */
typedef struct {
    uint32_t time; /* in milliseconds from the start of the slot */
    uint32_t part;
    uint32_t story;
} StoryPosition;

typedef struct {
    CountTable keys; /* from station, show and n-gram, with tabs between, to a uint32_t count */
    Buffer runs;     /* for each story that brought new keys, its position and where they end */
} NgramCounts;

void ngram_counts_init(NgramCounts *counts);

/* Frees the memory, and leaves the counts empty and ready for use. */
void ngram_counts_clear(NgramCounts *counts);

/* Leaves the counts empty, and keeps the memory for the next slot. */
void ngram_counts_empty(NgramCounts *counts);

static inline uint32_t *ngram_counts_at(const NgramCounts *counts, uint32_t key)
{
    return count_table_value(&counts->keys, key);
}

/* Whether the story comes late enough for its keys to be added to this table. */
bool ngram_counts_accepts(const NgramCounts *counts, StoryPosition story);

/* Adds to the count of a key. If there is no room for a new key, it fails the evaluation. */
void ngram_counts_add(NgramCounts *counts, Slice key, uint32_t count, QueryContext *context);

/* Says which story the keys added since the last call came from. */
void ngram_counts_end_story(NgramCounts *counts, StoryPosition story);

/* Adds `other`, with the result that adding the stories of both in order would have had. */
void ngram_counts_merge(NgramCounts *counts, const NgramCounts *other, QueryContext *context);
