/* The thread that merges a store's segments in the background. */
#pragma once

#include "index/store/store.h"

typedef struct Merger Merger;

typedef struct {
    Store *store;
    size_t segment_cap;
    size_t unwritten_cap; /* bytes at which it waits for a flush, since it makes more of them */
    int64_t quiet_after;  /* microseconds */
    bool only_needed;     /* merge as during a backfill, always */
    bool exclusive;       /* every merge holds up intake, so that only one core is busy */
    /* Called on the merger's thread after a merge, and when intake may go on. It must not call
     * merger_wake. */
    void (*progressed)(void *context);
    void *context;
} MergerConfig;

Merger *merger_start(const MergerConfig *config);

/* Afterwards it touches neither store nor context. It waits only for a merge that is overdue;
 * any other runs on by itself and is thrown away. */
void merger_stop(Merger *merger);

/* There are new segments, or fewer unwritten ones. `bulk` says that they came from a backfill. */
void merger_wake(Merger *merger, bool bulk);

/* Whether intake should wait. It takes no lock. */
bool merger_holds_intake(const Merger *merger);

/* Whether a backfill is going on. It takes no lock. */
bool merger_sees_bulk(const Merger *merger);
