/* The stories that an earlier load of some input has left in a snapshot, and the `remove` command
 * that takes them out with as few others as it can. */
#pragma once

#include "consumer/replay/copy_finder.h"

typedef struct EarlierLoad EarlierLoad;

/* Keeps a reference to the snapshot. */
EarlierLoad *earlier_load_new(Snapshot *snapshot);
void earlier_load_free(EarlierLoad *load);

/* `copy` is in that snapshot. */
void earlier_load_add(EarlierLoad *load, const StoredCopy *copy);

/* Returns new sentences that say how to do the load again, once it has a story. */
char *earlier_load_advice(const EarlierLoad *load, const char *directory);
