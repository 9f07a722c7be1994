/* Joins a feed to a window, or to the record batches for a cluster's shards. */
#pragma once

#include "consumer/replay.h"
#include "window/window.h"

/* Call it before a feed's first batch. ERROR_USAGE if the directory holds the other kind. */
bool intake_claim(Window *window, const InputFormat *input_format, GError **error);

/* The state of one run of decoding. */
typedef struct {
    WindowOutput *output; /* one of these two */
    ShardBatches *shard_batches;
    const char *origin; /* a reject's origin is this followed by `number`: "news[3]@" and 17 */
    uint64_t number;    /* set it before each message */
} Intake;

/* It borrows `intake`. */
RecordSink intake_sink(Intake *intake);

/* Decodes one live message of any size, as intake_message does. */
void intake_sort_message(ShardBatches *shard_batches, InputFormat *input_format, Slice message,
                         const char *origin);

/* Takes in one live message of any size, such as the body of a request, and returns once a manifest
 * covers it. `origin` names it in rejects. */
bool intake_message(Window *window, InputFormat *input_format, Slice message, const char *origin,
                    WindowCounts *summary, GError **error);
