/* Tells a follower, such as the watches, exactly how one snapshot differs from the one before.
 * Changes pile up until they are taken, so a slow follower never stalls ingest. Merges and flushes
 * change no story and are not reported. */
#pragma once

#include "index/store/store.h"

/* Stories that became visible, or that were visible and were replaced, withdrawn or pruned. The
 * segment need not be in the snapshot any more. story_flags tells streamed from backfilled. */
typedef struct {
    Segment *segment;
    const uint64_t *stories; /* a bitmap */
    uint32_t count;          /* of its members; never 0 */
    bool added;
} Change;

typedef struct {
    Snapshot *snapshot;    /* the previous one that was taken, with these changes */
    const Change *changes; /* oldest first */
    size_t count;
    /* There are no changes to go by: start afresh from the snapshot. So it is the first time, after
     * a repair, and when the follower fell so far behind that they took too much memory. */
    bool reset;
} Changes;

void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* One for each follower. Free it before the store. */
typedef struct ChangeFeed ChangeFeed;

ChangeFeed *change_feed_new(Store *store);
void change_feed_free(ChangeFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChangeFeed, change_feed_free)

/* Waits up to `timeout` milliseconds (for ever if negative) for a change or change_feed_wake.
 * Never NULL: with nothing new it has the current snapshot and no changes. */
Changes *change_feed_take(ChangeFeed *feed, int64_t timeout);

/* From any thread: makes the current or next take return at once. */
void change_feed_wake(ChangeFeed *feed);
