/* The scores that one model has given to one segment, in memory and as the bytes of a `.tone` file
 * (docs/format-store.md). It has no lock; tone_cache.h shares it among threads. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

/* The tone of a story, and the number of the sentence that weighed most in it. */
typedef struct {
    int tone;
    uint32_t sentence;
} StoryScore;

typedef struct {
    uint32_t story_count;
    uint32_t *stories; /* each story's score without a target; NULL until one is known */
    GArray **blocks;   /* the scores of mentions, sorted, for each run of stories; or NULL */
    size_t mention_count;
} ToneTable;

/* Empties the table, which stays ready for use. */
void tone_table_clear(ToneTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ToneTable, tone_table_clear)

/* About how much memory it takes. Its file is no larger. */
size_t tone_table_bytes(const ToneTable *table);

bool tone_table_find_story(const ToneTable *table, uint32_t story, StoryScore *score);
void tone_table_add_story(ToneTable *table, uint32_t story, StoryScore score);

/* A mention is one sentence with its targets. `key` is a hash of the targets' places. */
bool tone_table_find_mention(const ToneTable *table, uint32_t story, uint64_t key, int *score);
void tone_table_add_mention(ToneTable *table, uint32_t story, uint64_t key, int score);
void tone_table_forget_mentions(ToneTable *table);

#define TONE_TABLE_DROPPED UINT32_MAX

/* Adds the scores of `other`. `numbers` gives the number in `table` of each of its stories, or
 * TONE_TABLE_DROPPED. With NULL, the two tables are of the same segment. */
void tone_table_add_all(ToneTable *table, const ToneTable *other, const uint32_t *numbers);

/* What a file's scores are valid for. */
typedef struct {
    uint64_t fingerprint; /* of the segment */
    uint64_t model;       /* tone_model_identity */
} ToneTableKey;

GBytes *tone_table_encode(const ToneTable *table, ToneTableKey key);

/* Fills an empty table, whose story_count is set. Returns false, and leaves it empty, if the bytes
 * are damaged or of another version. */
bool tone_table_decode(ToneTable *table, Slice file, ToneTableKey *key);
