#include "index/query/aggregate/interval_sums.h"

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
    } else {
        Arena *scratch = &selected->matcher.context->scratch;
        ArenaMark mark = scratch->top;
        size_t words = bitmap_words(selected->matcher.stories);
        histogram_add_bitmap(intervals, set.bits, ARENA_ARRAY(scratch, uint32_t, words), sums);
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

/* The number of the segment's hour that begins at `time`, or `hours.count` if there is none. */
static size_t hour_beginning_at(SegmentHours hours, int64_t time)
{
    uint64_t after = (uint64_t)(time - hours.start);
    return after % HOUR_MS == 0 ? MIN(after / HOUR_MS, hours.count) : hours.count;
}

/* Returns the intervals of `count` buckets, beginning with bucket `first`. Whole UTC hours are
 * stored in the segment, and need no search. */
static Intervals bucket_intervals(SegmentSelection *selected, const Buckets *buckets, size_t first,
                                  size_t count)
{
    const Segment *segment = selected->matcher.segment;
    StoryRange range = selected->range;
    SegmentHours hours = segment_hours(segment);
    if (!buckets->edges && buckets->step == HOUR_MS &&
        hours.start == buckets_start(buckets, first) && hours.count == count &&
        hours.first[0] == range.begin && hours.first[count] == range.end)
        return (Intervals){hours.first, count};
    query_context_spend(selected->matcher.context, count * WORK_STEP);
    uint32_t *starts = ARENA_ARRAY(selected->matcher.arena, uint32_t, count + 1);
    starts[0] = range.begin;
    for (size_t i = 1; i < count; i++) {
        int64_t time = buckets_start(buckets, first + i);
        size_t hour = hour_beginning_at(hours, time);
        uint32_t start = hour < hours.count ? hours.first[hour] : segment_first_at(segment, time);
        starts[i] = CLAMP(start, starts[i - 1], range.end);
    }
    starts[count] = range.end;
    return (Intervals){starts, count};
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
