/* The tone of matches. Each sentence that holds some is scored with them as its targets, and the
 * story's tone is the rounded mean. Scores come from the cache (store/tone_cache.h) if it has them,
 * and otherwise from the model. */
#pragma once

#include "index/query/match/text/span_list.h"
#include "index/store/tone_table.h"

/* Returns the tone of the spans in the open story, or of the whole story if the list is empty. It
 * is TONE_UNKNOWN if none of those sentences has a score. The list is emptied. */
StoryScore span_list_take_tone(const SpanList *list);

/* The tone of a whole story, which need not be open. */
StoryScore whole_story_tone(Matcher *matcher, uint32_t story);

/* Works out something about a story that depends on its tone. It opens the story if need be. */
typedef int8_t (*ToneEvaluator)(Matcher *matcher, uint32_t story, const void *data);

/* Sets results[i] to what `evaluate` gives for stories[i]. This is how many stories are scored at
 * once: a story that needs the model is evaluated a first time to learn what it needs, and again
 * when a batch of such stories has been scored on all cores. */
void tone_evaluate_stories(Matcher *matcher, const uint32_t *stories, size_t count,
                           ToneEvaluator evaluate, const void *data, int8_t *results);

/* Works as tone_evaluate_stories does, for an evaluator that gives the tone of the matcher's query.
 * The tones of a long list are cached, so that the same query need not read the text again. */
void tone_of_query_in_stories(Matcher *matcher, const uint32_t *stories, size_t count,
                              ToneEvaluator evaluate, int8_t *tones);
