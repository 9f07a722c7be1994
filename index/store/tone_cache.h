/* Remembers the scores that the tone model has given, so that it runs once for each mention.
 *
 * A process has one cache for each segment's fingerprint, which therefore serves the segment both
 * before and after it is written. The cache is read from the segment's `.tone` file, and saved to
 * it, when that is cheaper than scoring again. Losing any part of it changes no answer, so nothing
 * here can fail. Any thread may call these functions. */
#pragma once

#include "index/segment/builder.h"
#include "index/store/tone_table.h"

typedef struct ToneCache ToneCache;

/* Returns a reference to the cache of the model with that identity. `name` is the segment_name of
 * the stored segment, of which `segment` may be the rebuilt copy. */
ToneCache *tone_cache_open(const Segment *segment, const char *name, uint64_t model);
void tone_cache_unref(ToneCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToneCache, tone_cache_unref)

/* These work as the functions of tone_table.h do. `sentences` is how many were scored. */
bool tone_cache_find_story(ToneCache *cache, uint32_t story, StoryScore *score);
void tone_cache_add_story(ToneCache *cache, uint32_t story, StoryScore score, size_t sentences);
bool tone_cache_find_mention(ToneCache *cache, uint32_t story, uint64_t key, int *score);
void tone_cache_add_mention(ToneCache *cache, uint32_t story, uint64_t key, int score);

/* A query's tone in a story is kept as a mention too, under a key of the query. The first function
 * sets tones[i] if stories[i] has one, lists the other values of i, and returns how many. */
size_t tone_cache_find_tones(ToneCache *cache, uint64_t key, const uint32_t *stories, size_t count,
                             int8_t *tones, uint32_t *missing);
void tone_cache_add_tones(ToneCache *cache, uint64_t key, const uint32_t *stories, size_t count,
                          const int8_t *tones);

/* Call it before scoring about that many sentences. Returns true if it has read the file, which may
 * have their scores. */
bool tone_cache_load(ToneCache *cache, size_t sentences);

/* Saves the cache if it has gained so much that an interruption should not lose it. */
void tone_cache_checkpoint(ToneCache *cache);

/* Saves every cache that has gained enough to be worth it, and frees those that are long unused. */
void tone_caches_save(void);

/* Frees the scores in memory, as if the process had ended without saving. For tests. */
void tone_caches_forget(void);

/* Call it when a segment has been written. It saves the scores that the segment got in memory. */
void tone_cache_note_written(const Segment *segment);

/* Gives the result of a merge the scores of its inputs. */
void tone_cache_carry(const MergeInput *inputs, size_t count, const SealedSegment *merged);

/* Gives a rebuilt segment the scores that queries have saved for its copy, beside `outdated`. */
void tone_cache_carry_rebuilt(const Segment *outdated, const Segment *rebuilt);

/* The memory of all caches. It is LIMIT_TONE_CACHE_BYTES unless a test has lowered it. */
extern size_t tone_cache_memory_limit;
