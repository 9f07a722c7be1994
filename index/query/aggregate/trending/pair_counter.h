/* Counts the stories of the recent period that use each pair of words.
 *
 * Pairs take most of the memory of `trending`, so all threads count into one set of tables. Each
 * pair belongs to one of several shards, which lets the threads work in different tables at once.
 */
#pragma once

#include "index/query/aggregate/trending/use_lists.h"

typedef struct PairCounter PairCounter;

PairCounter *pair_counter_new(QueryContext *context);

/* Counts the pairs of a slice of `stories` stories, and uses the lists' arena. Any thread may call
 * it. */
void pair_counter_add(PairCounter *counter, UseLists *lists, size_t stories, QueryContext *context);

/* Adds the pairs that are common enough to the candidates, unless the evaluation has failed. It
 * frees the counter. */
void pair_counter_finish(PairCounter *counter, Candidates *candidates, QueryContext *context);
