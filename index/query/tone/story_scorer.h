/* Runs the tone model over a stored story, or over some of its sentences. */
#pragma once

#include "index/store/tone_table.h"
#include "index/tone/tone.h"

/* One thread uses it at a time. */
typedef struct StoryScorer StoryScorer;

/* The model must outlive it. */
StoryScorer *story_scorer_new(const ToneModel *model);
void story_scorer_free(StoryScorer *scorer);

/* Decodes a story, and returns how many sentences it has. */
uint32_t story_scorer_open(StoryScorer *scorer, const Segment *segment, uint32_t story);

/* The score of one sentence of the open story, as sentence_scorer_score gives it. A score that the
 * segment has kept from a lexicon takes its place, unless the model's own lexicons have an entry
 * in the sentence. */
int story_scorer_score(StoryScorer *scorer, uint32_t sentence, const ToneSpan *targets,
                       size_t target_count);

/* Adds up the scores of a story's sentences. Zero it to begin. */
typedef struct {
    int64_t sum;
    int64_t count;
    StoryScore lowest;
    StoryScore highest;
} SentenceSum;

void sentence_sum_add(SentenceSum *sum, uint32_t sentence, int score);

/* The rounded mean. The sentence that weighed most is the first of those that lie furthest out on
 * the mean's side of zero. */
StoryScore sentence_sum_finish(const SentenceSum *sum);
