/* The stories of one segment that wait for the tone model. Each query
 * context has one queue, which it makes when tone is first asked for. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/tone/story_scorer.h"
#include "index/store/tone_cache.h"

/* A sentence that holds matches. */
typedef struct {
    uint32_t sentence;
    uint32_t first_target; /* in ToneQueue.targets */
    uint32_t target_count;
    uint64_t key; /* a hash of the targets, by which the cache knows it */
    int score;
    bool is_scored;
} Mention;

/* A story to score: its mentions or, if it has none, all its sentences without a target. */
typedef struct {
    uint32_t story;
    uint32_t first_mention; /* in ToneQueue.mentions */
    uint32_t mention_count;
    StoryScore score;
} ToneTask;

struct ToneQueue {
    StoryScorer *scorer; /* made on first use */
    ToneCache *cache;
    uint64_t fingerprint; /* of the segment that `cache` is for */

    Buffer tasks;     /* ToneTask */
    Buffer mentions;  /* Mention */
    Buffer targets;   /* ToneSpan */
    size_t sentences; /* about how many the tasks have to score */
    Reservation reservation;

    /* While this is set, a story that the cache lacks is queued, and has no tone for now. */
    bool defers;
};

/* The context's queue, turned to the matcher's segment. Returns NULL, with the evaluation failed,
 * if the model cannot be loaded. */
ToneQueue *tone_queue_of(const Matcher *matcher);
void tone_queue_free(ToneQueue *queue);

/* Sets the task's score and returns true, if the cache has all that it needs. */
bool tone_queue_look_up(ToneQueue *queue, ToneTask *task);

/* Scores the tasks and adds their scores to the cache, on all idle cores if they are many. If the
 * evaluation fails meanwhile, it stops, and what has been scored stays in the cache. */
void tone_queue_run(ToneQueue *queue, const Matcher *matcher);

void tone_queue_empty(ToneQueue *queue);
