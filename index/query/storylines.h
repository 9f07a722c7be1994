/* Groups the hits of a selection by the event that they report.
 *
 * The answer depends only on the hits, and on those of the week before the range. It does not
 * depend on the order in which they were loaded, or on how they are divided among segments and
 * shards. Nothing after the end of the range is used. storylines/clustering.h describes the method.
 */
#pragma once

#include "index/query/tally.h"

typedef struct {
    size_t limit;   /* how many of the largest storylines to return; 0 for all */
    const char *id; /* the only storyline to return, whatever its size; or NULL */
    bool tone;
    bool sentences; /* it needs `tone` */
} StorylineOptions;

/* The segment belongs to the snapshot. segment/story.h reads the story's fields; ask
 * segment_is_intact before passing them on. */
typedef struct {
    const Segment *segment;
    uint32_t story;
    int64_t time;
    int tone;       /* see tally.h; TONE_UNKNOWN unless asked for */
    bool copy;      /* whether a member before it in the list has the same title */
    char *sentence; /* as in SearchHit; NULL unless it was asked for and the tone is known */
} StorylineMember;

enum {
    STORYLINE_ID_LENGTH = 12
};

typedef struct {
    /* Hexadecimal digits, unique within an answer. They derive from the storyline's oldest
     * story, so they seldom change as it grows. */
    char id[STORYLINE_ID_LENGTH + 1];
    /* The first member's title as it came in, or the start of its body if it has none. */
    char *title;
    size_t stories; /* the number of members */
    size_t sources; /* how many different sources they name */
    int64_t first;  /* the times of the oldest and of the newest member */
    int64_t last;
    ToneSum tone;             /* zero unless asked for */
    StorylineMember *members; /* the most central first */
} Storyline;

/* Returns a new array of Storyline, largest first, which owns their titles and members. Each hit is
 * in exactly one storyline, which may have no other member. Fails with ERROR_USAGE over n-grams, or
 * if there are more than LIMIT_STORYLINE_STORIES hits (index/query/limits.h). */
GArray *storylines_find(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                        const StorylineOptions *options, GError **error);
