/* The thread that merges a store's segments in the background. When no merge is due, it upgrades
 * the segments of an older analyser, one at a time. */
#pragma once

#include "index/store/store.h"

typedef struct Merger Merger;

typedef struct {
    Store *store;
    size_t segment_cap;
    size_t
        unwritten_cap;   /* it waits for a flush at this many unwritten bytes, as it adds to them */
    int64_t quiet_after; /* microseconds */
    bool only_needed;    /* merge as during a backfill, always */
    bool exclusive;      /* every merge holds up ingest, so that only one core is busy */
    /* Called on the merger's thread after a merge, and when ingest may go on. It must not call
     * merger_wake. */
    void (*progressed)(void *context);
    void *context;
} MergerConfig;

Merger *merger_start(const MergerConfig *config);

/* Once this returns, the merger touches neither the store nor the context. It waits only for a
 * merge that is overdue. Any other merge or rebuild runs to its end on a detached thread, and is
 * thrown away. */
void merger_stop(Merger *merger);

/* Tells it that there are new segments, or fewer unwritten ones. `bulk` says that the new ones came
 * from a backfill. */
void merger_wake(Merger *merger, bool bulk);

/* Whether ingest should wait. It takes no lock. */
bool merger_pauses_ingest(const Merger *merger);

/* Whether a backfill is going on. It takes no lock. */
bool merger_sees_bulk(const Merger *merger);
