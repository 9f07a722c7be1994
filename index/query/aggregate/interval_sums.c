#include "index/query/aggregate/interval_sums.h"

enum {
    /* A bitmap with more words than this for each member is quicker to list than to rank. */
    WORDS_PER_MEMBER = 8,
    LISTED_AT_ONCE = 512,
};

static void add_few(const uint64_t *bits, Intervals intervals, int64_t *sums)
{
    uint32_t stories[LISTED_AT_ONCE + SET_BITS_SURPLUS];
    for (StoryRange rest = {intervals.starts[0], intervals.starts[intervals.count]};
         rest.begin < rest.end;)
        histogram_add_list(intervals, stories, set_bits_list(bits, &rest, LISTED_AT_ONCE, stories),
                           sums);
}

/* Adds the stories one by one, for tone and for weights, which counting bits cannot give. */
static void add_each(SegmentSelection *selected, StorySet set, Intervals intervals, int64_t *sums,
                     ToneSum *tone)
{
    const int8_t *tones = tone ? segment_selection_tones(selected) : NULL;
    size_t interval = 0;
    for (uint32_t story = segment_selection_next(selected, set, intervals.starts[0]);
         story < intervals.starts[intervals.count];
         story = segment_selection_next(selected, set, story + 1)) {
        while (story >= intervals.starts[interval + 1])
            interval++;
        sums[interval] += segment_selection_weight(selected, story);
        if (tone)
            tone_sum_add(&tone[interval], tones[story]);
    }
}

static void add_set(SegmentSelection *selected, StorySet set, Intervals intervals, int64_t *sums,
                    ToneSum *tone)
{
    if (!sums || set.bound == 0)
        return;
    if (tone || segment_selection_is_ngrams(selected)) {
        add_each(selected, set, intervals, sums, tone);
    } else if (!set.bits) {
        histogram_add_all(intervals, sums);
    } else if (set.bound * WORDS_PER_MEMBER < bitmap_words(selected->matcher.stories)) {
        add_few(set.bits, intervals, sums);
    } else {
        Arena *scratch = &selected->matcher.context->scratch;
        ArenaMark mark = scratch->top;
        size_t words = bitmap_words(selected->matcher.stories);
        histogram_add_bitmap(intervals, set.bits, words,
                             ARENA_ARRAY(scratch, uint32_t, histogram_scratch_size(words)), sums);
        scratch->top = mark;
    }
}

void interval_sums_add(SegmentSelection *selected, Intervals intervals, IntervalSums sums)
{
    if (intervals.starts[0] == intervals.starts[intervals.count])
        return;
    histogram_add_list(intervals, selected->listed.items, selected->listed.count, sums.hits);
    add_set(selected, selected->hits, intervals, sums.hits, sums.tone);
    add_set(selected, selected->total, intervals, sums.total, NULL);
}

/* Returns the intervals of `count` buckets, beginning with bucket `first`. Whole UTC hours are
 * stored in the segment, and need no search. */
static Intervals bucket_intervals(SegmentSelection *selected, const Buckets *buckets, size_t first,
                                  size_t count)
{
    const Segment *segment = selected->matcher.segment;
    StoryRange range = selected->range;
    if (!buckets->edges && buckets->step == HOUR_MS && buckets->first % HOUR_MS == 0) {
        SegmentHours hours = segment_hours(segment);
        if (hours.start == buckets_start(buckets, first) && hours.count == count &&
            hours.first[0] == range.begin && hours.first[count] == range.end)
            return (Intervals){hours.first, count, segment_hour_guide(segment)};
    }
    query_context_spend(selected->matcher.context, count * WORK_STEP);
    uint32_t *starts = ARENA_ARRAY(selected->matcher.arena, uint32_t, count + 1);
    starts[0] = range.begin;
    for (size_t i = 1; i < count; i++) {
        uint32_t start = segment_first_at(segment, buckets_start(buckets, first + i));
        starts[i] = CLAMP(start, starts[i - 1], range.end);
    }
    starts[count] = range.end;
    return (Intervals){starts, count, NULL};
}

void interval_sums_add_buckets(SegmentSelection *selected, const Buckets *buckets,
                               IntervalSums sums)
{
    if (buckets->count == 0)
        return;
    const Segment *segment = selected->matcher.segment;
    const SegmentInfo *info = segment_info(segment);
    StoryRange range = selected->range;
    int64_t first_time = range.begin == 0 ? info->first_time : segment_time(segment, range.begin);
    int64_t last_time =
        range.end == info->stories ? info->last_time : segment_time(segment, range.end - 1);
    size_t first = MIN(buckets_find(buckets, first_time), buckets->count - 1);
    size_t last = MIN(buckets_find(buckets, last_time), buckets->count - 1);
    size_t count = MAX(first, last) - first + 1;
    IntervalSums own = {sums.hits + first, sums.total + first,
                        sums.tone ? sums.tone + first : NULL};
    interval_sums_add(selected, bucket_intervals(selected, buckets, first, count), own);
}
