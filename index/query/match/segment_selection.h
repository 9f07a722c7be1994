/* A Selection applied to one segment: what every kind of question starts from. */
#pragma once

#include "base/bitmap.h"
#include "index/query/aggregate/histogram.h"
#include "index/query/match/postings/boolean.h"
#include "index/query/tally.h"

typedef struct {
    Matcher matcher; /* of the query */
    StoryRange range;
    StorySet hits;
    StorySet total;    /* `bits` is NULL for all in the range; empty unless asked for */
    NumberList listed; /* for NEED_COUNTS, this may stand in for `hits` */
} SegmentSelection;

typedef enum {
    SELECT_LISTING, /* the hits; rows of n-grams are not added up, so those of every length are hits
                     */
    SELECT_HITS,
    SELECT_TOTALS, /* both sets */
    SELECT_COUNTS, /* both, but only for selected_add_up without tone */
} SelectionMode;

/* Which of a segment's stories count, and what is wanted of them. */
typedef struct {
    const Segment *segment;
    const uint64_t *hidden; /* at most one of these two is set */
    const uint64_t *among;
    SelectionMode mode;
} SegmentRequest;

/* Resets `arena` and fills `selected` from it; that must not move afterwards. False if the segment
 * lies outside the range or the evaluation has failed. Whoever goes on to read the segment calls
 * query_context_vouch when done. */
bool segment_selection_open(SegmentSelection *selected, QueryContext *context, Arena *arena,
                            SegmentRequest request, const Selection *selection);

typedef void (*SelectedVisitor)(SegmentSelection *selected, void *data);

/* Opens each part that the range touches, in no particular order, and vouches for it after its
 * visit. False if the evaluation has failed. */
bool selected_each(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                   SelectionMode mode, SelectedVisitor visit, void *data);

/* The first member of one of the two sets from `story` on. The range's end if there is none, or if
 * the evaluation has failed. */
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

/* What a story adds to hits or total. */
static inline uint32_t segment_selection_weight(const SegmentSelection *selected, uint32_t story)
{
    return segment_selection_is_ngrams(selected) ? story_weight(selected->matcher.segment, story)
                                                 : 1;
}

/* The matcher, ready to read one of the hits. */
Matcher *segment_selection_read(SegmentSelection *selected, uint32_t story);

/* The query's tone in one of the hits. */
int segment_selection_tone(SegmentSelection *selected, uint32_t story);

/* Sums by interval, any of which may be NULL. */
typedef struct {
    int64_t *hits;
    int64_t *total;
    ToneSum *tone;
} IntervalSums;

/* intervals.c: adds the stories of each interval to its element of the sums. Together the intervals
 * are the range. */
void interval_sums_add(SegmentSelection *selected, Intervals intervals, IntervalSums sums);

/* intervals.c: the same for the buckets that the segment overlaps. The sums are by bucket. */
void interval_sums_add_buckets(SegmentSelection *selected, const Buckets *buckets,
                               IntervalSums sums);

/* Fails the evaluation if it asks n-grams for tone. */
void selection_check_tone(QueryContext *context, const Selection *selection, bool tone);
