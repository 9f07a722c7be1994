/* Counts what a query matches: in a whole snapshot, or story by story in one segment for callers
 * that keep their own sums. All counts are integers, so they add and subtract exactly. */
#pragma once

#include "base/buffer.h"
#include "index/query/context.h"
#include "index/query/query.h"
#include "index/store/snapshot.h"
#include "index/tone/tone.h"

/* A query's tone in a story is the rounded mean score of the sentences that hold its matches, each
 * scored for those matches. If it matched no words there, all sentences are scored without a
 * target. It is TONE_UNKNOWN if none of them can be scored. */
typedef struct {
    int64_t sum;    /* of the scored stories' tones, each -TONE_SCALE to TONE_SCALE */
    int64_t scored; /* the mean is sum / scored / TONE_SCALE, or null if this is 0 */
    int64_t negative;
    int64_t positive;
} ToneSum;

static inline void tone_sum_add(ToneSum *sum, int tone)
{
    if (tone == TONE_UNKNOWN)
        return;
    sum->sum += tone;
    sum->scored++;
    sum->negative += tone < -TONE_NEUTRAL_MAX;
    sum->positive += tone > TONE_NEUTRAL_MAX;
}

/* Adds `other` if `sign` is 1, subtracts it if -1. */
static inline void tone_sum_merge(ToneSum *sum, const ToneSum *other, int sign)
{
    sum->sum += sign * other->sum;
    sum->scored += sign * other->scored;
    sum->negative += sign * other->negative;
    sum->positive += sign * other->positive;
}

typedef struct {
    int64_t hits;
    int64_t total;
    ToneSum tone; /* zero unless asked for, and always for n-grams */
} Tally;

/* Counts the hits and the total of a selection. Fails with ERROR_USAGE if `tone` is asked of
 * n-grams. */
bool tally_snapshot(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                    bool tone, Tally *tally, GError **error);

typedef struct {
    uint32_t story;
    uint32_t hits; /* 1, or the count of an n-gram row */
    int tone;
} StoryMatch;

/* Appends a StoryMatch for each hit in one segment, oldest first. `among` is a bitmap of the
 * stories to consider, or NULL for all; the caller leaves tombstones and replaced stories out of
 * it. No total is counted, so a query whose words the segment lacks costs about one look-up. */
bool tally_stories(QueryContext *context, const Segment *segment, const uint64_t *among,
                   const Selection *selection, Buffer *matches, GError **error);
