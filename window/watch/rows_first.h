/* With thousands of watches, each publishes only a few days, and counts the weeks before them just
 * as a baseline for its alerts. A large backfill is therefore counted in two steps, and Redis gets
 * its rows after the first. */
#pragma once

#include "window/watch/state.h"

/* Returns a new snapshot that is `next` without the added stories that are too old for any row or
 * overview. Retention begins at the same hours in both. `delta` leads to `next`. Returns NULL if
 * those stories are too few to be worth a step of their own. */
Snapshot *rows_first_snapshot(const WatchEngine *engine, Snapshot *next, const GArray *delta);
