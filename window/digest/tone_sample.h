/* Estimates the tone of many hits from some of them. Scoring a story costs far more than counting
 * it, and a baseline is 28 times as long as a digest's day. */
#pragma once

#include "index/query/tally.h"

/* The mean of this many tones is within about 0.02 of the mean of all. */
#define LIMIT_TONE_SAMPLE 500

/* Sums the tones of a selection that has `hits` hits. If those are more than LIMIT_TONE_SAMPLE, it
 * takes that many, evenly spaced in their order of time. */
bool tone_sample(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                 int64_t hits, ToneSum *sum, GError **error);
