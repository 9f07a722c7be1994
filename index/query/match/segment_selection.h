/* A Selection evaluated in one segment: the stories that are hits, and those that count towards the
 * total. Every aggregate and every search starts from this. */
#pragma once

#include "base/bitmap.h"
#include "index/query/match/postings/boolean.h"
#include "index/store/snapshot.h"
#include "index/store/tone_table.h"

typedef struct {
    Matcher matcher;        /* for the selection's query, not for its `where` */
    uint32_t part;          /* the segment's index in its snapshot */
    StoryRange range;       /* the stories within the selection's time range */
    StoryRange whole_range; /* the same, except in a slice, whose `range` is a part of this */
    StorySet hits;
    /* This is empty unless the mode asks for it. Its `bits` are NULL if it is the whole range. */
    StorySet total;
    /* With SELECT_COUNTS, the hits may be in this list, and `hits` is then empty. */
    NumberList listed;
} SegmentSelection;

/* How much of a selection is evaluated. A later mode gives more. */
typedef enum {
    /* No story is selected. This is for looking terms up in every segment, even in one whose
     * stories are all hidden. */
    SELECT_NONE,
    /* The hits, for listing them. Over n-grams, rows of every length can be hits. */
    SELECT_LISTING,
    /* The hits, for adding them up. Over n-grams, a query without words selects only the rows of
     * one word, so that no word spoken is counted twice. */
    SELECT_HITS,
    /* The hits as for SELECT_HITS, and the total. */
    SELECT_TOTALS,
    /* As SELECT_TOTALS, but the hits may come as a list. Only interval_sums.h reads that list, and
     * it cannot take tone from it. */
    SELECT_COUNTS,
} SelectionMode;

/* A segment, which of its stories may be selected, and how much is to be evaluated. */
typedef struct {
    const Segment *segment;
    uint32_t part;          /* its index in its snapshot, if it is in one */
    const uint64_t *hidden; /* the stories to leave out, or NULL */
    const uint64_t *among;  /* the only stories to consider, or NULL; not set with `hidden` */
    SelectionMode mode;
} SegmentRequest;

static inline SegmentRequest segment_request_of(const Snapshot *snapshot, size_t part,
                                                SelectionMode mode)
{
    return (SegmentRequest){snapshot->parts[part].segment, (uint32_t)part,
                            snapshot->parts[part].hidden, NULL, mode};
}

/* Resets `arena`, and evaluates the selection into `selected`, whose sets live in that arena.
 * Returns false if the segment has no story in the time range, or if the evaluation has failed. A
 * caller that goes on to read the segment must call query_context_check_segment afterwards. */
bool segment_selection_open(SegmentSelection *selected, QueryContext *context, Arena *arena,
                            const SegmentRequest *request, const Selection *selection);

/* Returns the first member of `set` that is at or after `story`. Returns the range's end if there
 * is none, or if the evaluation has failed. */
static inline uint32_t segment_selection_next(const SegmentSelection *selected, StorySet set,
                                              uint32_t story)
{
    if (set.bound == 0 || !query_context_spend(selected->matcher.context, WORK_STEP))
        return selected->range.end;
    return set.bits ? (uint32_t)bitmap_next(set.bits, story, selected->range.end) : story;
}

#define FOR_EACH_STORY(selected, set, story)                                                       \
    for (uint32_t story = segment_selection_next(selected, set, (selected)->range.begin);          \
         (story) < (selected)->range.end;                                                          \
         (story) = segment_selection_next(selected, set, (story) + 1))

static inline bool segment_selection_is_ngrams(const SegmentSelection *selected)
{
    return selected->matcher.query->corpus == CORPUS_NGRAMS;
}

/* What a story adds to hits or total: 1, or the count of a row of n-grams. */
static inline uint32_t segment_selection_weight(const SegmentSelection *selected, uint32_t story)
{
    return segment_selection_is_ngrams(selected) ? story_weight(selected->matcher.segment, story)
                                                 : 1;
}

/* What any story of the segment adds to `set`: its weight if it is a member, and otherwise 0. */
static inline uint32_t segment_selection_weight_in(const SegmentSelection *selected, StorySet set,
                                                   uint32_t story)
{
    bool member = story >= selected->range.begin && story < selected->range.end && set.bound > 0 &&
                  (!set.bits || bitmap_get(set.bits, story));
    return member ? segment_selection_weight(selected, story) : 0;
}

/* Into how many slices the selected stories can be cut, so that each has about `words` words or
 * more. It is at least 1. */
size_t segment_selection_count_slices(const SegmentSelection *selected, size_t words);

/* `slice` has a part of the range, and a matcher for the thread that visits it. */
typedef void (*SliceVisitor)(SegmentSelection *slice, size_t number, void *data);

/* Cuts the range into `count` slices, and visits them on all idle cores (parallel.h). Every number
 * is visited, unless the evaluation fails, and a slice may have no hits. */
void segment_selection_visit_slices(SegmentSelection *selected, size_t count, SliceVisitor visit,
                                    void *data);

/* Opens a story for reading, and returns the matcher. */
Matcher *segment_selection_read(SegmentSelection *selected, uint32_t story);

/* The query's tone in one of the hits, and the sentence that weighed most in it. */
StoryScore segment_selection_score(SegmentSelection *selected, uint32_t story);

static inline int segment_selection_tone(SegmentSelection *selected, uint32_t story)
{
    return segment_selection_score(selected, story).tone;
}

/* Sets tones[i] to the query's tone in stories[i], which are hits. For many stories this is quicker
 * than asking one by one. */
void segment_selection_list_tones(SegmentSelection *selected, const uint32_t *stories, size_t count,
                                  int8_t *tones);

/* The query's tone in every hit, as an array by story that lives in the selection's arena. Its
 * other elements are undefined. */
const int8_t *segment_selection_tones(SegmentSelection *selected);

/* Fails the evaluation if it asks n-grams for tone. */
void selection_check_tone(QueryContext *context, const Selection *selection, bool tone);
