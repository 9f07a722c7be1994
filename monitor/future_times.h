/* Notices live stories that keep arriving with times some hours ahead, which is what a feed in
 * local time looks like without --input-tz. It compares snapshots, which may be sharded, so every
 * node of a cluster sees it.
 *
 * Each source has a score, and so have all sources together. A story from the future raises it, a
 * story of the present lowers it, and older stories say nothing. So a few post-dated stories are no
 * problem, and one wrong feed among many right ones is.
 *
 * One thread uses it at a time. `now` is in milliseconds since 1970. */
#pragma once

#include "index/store/snapshot.h"

typedef struct FutureTimes FutureTimes;

FutureTimes *future_times_new(void);
void future_times_free(FutureTimes *times);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FutureTimes, future_times_free)

/* Scores the stories that have arrived since the previous call. The first call scores none. */
void future_times_observe(FutureTimes *times, Snapshot *snapshot, int64_t now);

/* Returns a new sentence if such stories are arriving, and otherwise NULL. */
char *future_times_problem(const FutureTimes *times, int64_t now);
