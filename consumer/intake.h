/* Joins a feed to a window. */
#pragma once

#include "consumer/replay.h"
#include "window/window.h"

/* Call it before a feed's first batch. ERROR_USAGE if the directory holds the other kind. */
bool intake_claim(Window *window, const Feed *feed, GError **error);

/* The state of one WindowBatch.decode call. */
typedef struct {
    WindowOutput *output;
    const char *origin; /* a reject's origin is this followed by `number`: "news[3]@" and 17 */
    uint64_t number;    /* set it before each message */
} Intake;

/* A sink that emits to `intake->output`. It borrows `intake`. */
RecordSink intake_sink(Intake *intake);

ReplaySummary intake_summary(WindowTally *tally);

/* Takes in one live message of any size, such as the body of a request, and returns once a manifest
 * covers it. `origin` names it in rejects. */
bool intake_message(Window *window, Feed *feed, Slice message, const char *origin,
                    ReplaySummary *summary, GError **error);
