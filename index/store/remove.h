/* Takes stories out of a store as if they had never come. They leave no tombstones, so a replay
 * brings them back, and merges free their space. */
#pragma once

#include "index/store/store.h"
#include "index/time/calendar.h"

typedef struct {
    /* Sets the bit of each of the segment's stories that is to go; hidden ones may be among them.
     * It is called on the caller's thread, and must not call the store. */
    bool (*select)(void *context, const Segment *segment, uint64_t *stories, GError **error);
    void *context;
    /* Tombstones have no text, so only their time can choose them. They stay unless
     * `withdrawals` is set. */
    TimeRange range;
    bool withdrawals;
} Removal;

typedef struct {
    uint64_t stories;
    uint64_t withdrawals;
} RemovalReport;

/* Removes the stories in one snapshot, and returns once that is durable. If it removes anything,
 * positions in archives are forgotten, so that an unfinished replay starts over. */
bool store_remove_stories(Store *store, const Removal *removal, RemovalReport *report,
                          GError **error);
