/* Lists the hits of many queries in one segment, with their tone. Nearly all the time of scoring a
 * mention goes on its sentence, whatever the targets. So the mentions of all the queries are first
 * gathered, and then each sentence is read once. The results equal those of tally_stories.
 *
 * A zeroed batch is empty. Until it is emptied, all calls take the same context and segment. */
#pragma once

#include "index/query/tally.h"

typedef struct {
    /* The StoryMatches of each query in turn. Their tones are set by tally_batch_score. */
    Buffer matches;

    /* Private to tally_batch.c. */
    const Segment *text; /* the segment, or its rebuilt copy */
    Buffer mentions;
    Buffer targets;
    Buffer order;
    Buffer spare;
} TallyBatch;

void tally_batch_clear(TallyBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TallyBatch, tally_batch_clear)

/* Appends a query's matches, as tally_stories does. A failure leaves the batch as it was. */
bool tally_batch_add(TallyBatch *batch, QueryContext *context, const Segment *segment,
                     const uint64_t *among, const Selection *selection, GError **error);

/* How many mentions wait to be scored. */
size_t tally_batch_mentions(const TallyBatch *batch);

/* Sets the tone of every match. It works on the calling thread alone. */
bool tally_batch_score(TallyBatch *batch, QueryContext *context, GError **error);

/* Forgets the matches, and keeps the memory. */
void tally_batch_empty(TallyBatch *batch);
