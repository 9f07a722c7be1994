/* Adds the selected stories up by bucket. Stories are numbered in time order, so a bucket is an
 * interval of numbers. */
#include "index/query/aggregate/histogram.h"
#include "index/query/match/segment_selection.h"

enum {
    WORDS_A_MEMBER = 8, /* a sparser bitmap is listed sooner than it is counted */
    LISTED_AT_ONCE = 512,
};

static void add_few(const uint64_t *bits, Cuts cuts, int64_t *sums)
{
    uint32_t stories[LISTED_AT_ONCE + MEMBERS_SURPLUS];
    for (StoryRange rest = {cuts.starts[0], cuts.starts[cuts.count]}; rest.begin < rest.end;)
        histogram_add_list(cuts, stories, members_take(bits, &rest, LISTED_AT_ONCE, stories), sums);
}

/* Goes story by story, for sums that counting bits cannot give. */
static void add_each(Selected *selected, StorySet set, Cuts cuts, int64_t *sums, ToneSum *tone)
{
    size_t interval = 0;
    for (uint32_t story = selected_next(selected, set, cuts.starts[0]);
         story < cuts.starts[cuts.count]; story = selected_next(selected, set, story + 1)) {
        while (story >= cuts.starts[interval + 1])
            interval++;
        sums[interval] += selected_weight(selected, story);
        if (tone)
            tone_sum_add(&tone[interval], selected_tone(selected, story));
    }
}

static void add_set(Selected *selected, StorySet set, Cuts cuts, int64_t *sums, ToneSum *tone)
{
    if (!sums || set.bound == 0)
        return;
    if (tone || selected_is_ngrams(selected)) {
        add_each(selected, set, cuts, sums, tone);
    } else if (!set.bits) {
        histogram_add_all(cuts, sums);
    } else if (set.bound * WORDS_A_MEMBER < bitmap_words(selected->matcher.stories)) {
        add_few(set.bits, cuts, sums);
    } else {
        Arena *scratch = &selected->matcher.query_context->scratch;
        ArenaMark mark = scratch->top;
        size_t words = bitmap_words(selected->matcher.stories);
        histogram_add_bitmap(cuts, set.bits, words,
                             ARENA_ARRAY(scratch, uint32_t, histogram_room(words)), sums);
        scratch->top = mark;
    }
}

void selected_add_up(Selected *selected, Cuts cuts, Sums sums)
{
    if (cuts.starts[0] == cuts.starts[cuts.count])
        return;
    histogram_add_list(cuts, selected->listed.items, selected->listed.count, sums.hits);
    add_set(selected, selected->hits, cuts, sums.hits, sums.tone);
    add_set(selected, selected->total, cuts, sums.total, NULL);
}

/* The first story of each of `count` buckets from `first` on, and then the range's end. */
static Cuts find_cuts(Selected *selected, const Buckets *buckets, size_t first, size_t count)
{
    const Segment *segment = selected->matcher.segment;
    StoryRange range = selected->range;
    if (!buckets->edges && buckets->step == HOUR_MS && buckets->first % HOUR_MS == 0) {
        SegmentHours hours = segment_hours(segment);
        if (hours.start == buckets_start(buckets, first) && hours.count == count &&
            hours.first[0] == range.begin && hours.first[count] == range.end)
            return (Cuts){hours.first, count, segment_hour_guide(segment)};
    }
    query_context_spend(selected->matcher.query_context, count * WORK_STEP);
    uint32_t *cuts = ARENA_ARRAY(selected->matcher.arena, uint32_t, count + 1);
    cuts[0] = range.begin;
    for (size_t i = 1; i < count; i++) {
        uint32_t cut = segment_first_at(segment, buckets_start(buckets, first + i));
        cuts[i] = CLAMP(cut, cuts[i - 1], range.end);
    }
    cuts[count] = range.end;
    return (Cuts){cuts, count, NULL};
}

void selected_add_buckets(Selected *selected, const Buckets *buckets, Sums sums)
{
    if (buckets->count == 0)
        return;
    const SegmentInfo *info = segment_info(selected->matcher.segment);
    size_t first = MIN(buckets_find(buckets, info->first_time), buckets->count - 1);
    size_t count = MIN(buckets_find(buckets, info->last_time), buckets->count - 1) - first + 1;
    Sums own = {sums.hits + first, sums.total + first, sums.tone ? sums.tone + first : NULL};
    selected_add_up(selected, find_cuts(selected, buckets, first, count), own);
}
