/* Where the watch engine stands with the alerts of one watch. Only the engine's thread uses it. */
#pragma once

#include "window/alert/alert_check.h"

typedef struct {
    Sensitivity sensitivity; /* the watch's own, or else the monitor's */
    AlertMemory memory;
    /* A watch is primed once its memory accounts for the stories that were there before it was
     * live. Until then this is a reference to the snapshot that holds them, and afterwards NULL. */
    Snapshot *before_live;

    /* The value of watch_state_epoch at which all the recent hours were last due for a test. Sums
     * that are counted anew do not say what has changed, and neither do those at the start. */
    uint64_t tested_epoch;
    /* The first hours whose hits wait for `spike` and `tone`, and for `every`; or HOUR_NO_END. */
    Hour untested_from;
    Hour unreported_from;
    bool untested_are_live; /* some of the hits that wait may have come from a stream */
    bool pending_are_live;  /* the same for the hits that are still being counted */
    RuleMoment tested;      /* the counts of the newest hour with hits, when it was last tested */

    AlertCheck *check;     /* the one that is under way, or NULL */
    int64_t next_batch_at; /* `every` waits until this time of the engine's clock */
    int64_t retry_at;      /* after a failure, all rules wait until this time */
} AlertState;
