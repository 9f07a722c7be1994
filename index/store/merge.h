/* A merge replaces segments of one month by a segment in memory, which the next commit writes. It
 * takes no lock while it runs and does not reserve its inputs: if one has gone by the time it
 * finishes, its work is thrown away. */
#pragma once

#include "index/store/merge_policy.h"

typedef struct Merge Merge;

typedef struct {
    MergeMode mode;
    int64_t from;          /* the earliest month to consider */
    int64_t arrived_until; /* skips months that got a story after this monotonic time, unless 0 */
} MergeSearch;

/* A merge for the first month that needs one, or NULL. It leaves out segments that are outdated or
 * known to be damaged. */
Merge *merge_plan(Store *store, MergeSearch search);

/* A merge that rebuilds the newest outdated segment (segment/rebuild.h), or NULL if none is left
 * that can be rebuilt. The first one logs that the upgrade has begun, and the commit that follows
 * the last one logs that it has ended. */
Merge *merge_plan_upgrade(Store *store);

void merge_free(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_free)

int64_t merge_month(const Merge *merge);
bool merge_is_overdue(const Merge *merge);

/* Does the slow work. It does not use the store, which may be freed meanwhile. Fails if an input is
 * damaged. */
bool merge_run(Merge *merge, GError **error);

/* Puts the result in place of the inputs, with the deletions that they have gained since the plan.
 */
void merge_finish(Merge *merge, Store *store);

/* Plans, runs and finishes at most one merge for each month. */
bool merge_each_month(Store *store, MergeMode mode, GError **error);
