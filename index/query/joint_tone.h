/* Sums the tone of many queries over one range of time, on all idle cores. A sentence that several
 * of them match is read by the model only once (tally_batch.h). */
#pragma once

#include "index/query/tally.h"

typedef struct {
    const Query *query;
    const Query *where; /* or NULL */
    ToneSum tone;       /* what tally_snapshot gives; invalid after a failure */
    GError *failure;    /* the caller frees it */
} ToneRequest;

/* Fills in requests whose `tone` and `failure` are zero. The snapshot is an ordinary one. It fails
 * if the context runs out of time or memory; any other failure is only its request's. */
bool joint_tone_sum(QueryContext *context, const Snapshot *snapshot, TimeRange range,
                    ToneRequest *requests, size_t count, GError **error);
