/* Stories are numbered in time order, so a bucket is an interval of numbers: its total is a
 * subtraction, and its hits are the difference of two running counts of bits. */
#include "index/query/selected.h"
#include "index/vector.h"

enum {
    FEW_MAX = 128,     /* members that are listed sooner than their bitmap is counted */
    SEARCH_STEPS = 24, /* intervals that are stepped over in the time of a binary search */
};

VECTOR_CLONES static void add_lengths(const uint32_t *cuts, size_t count, int64_t *restrict sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += cuts[i + 1] - cuts[i];
}

/* `before` has room for a number for each word from the first cut's to the last's. */
VECTOR_CLONES static void add_many(const uint64_t *bits, const uint32_t *cuts, size_t count,
                                   uint32_t *restrict before, int64_t *restrict sums)
{
    size_t first_word = cuts[0] / BITMAP_WORD_BITS;
    size_t last_word = (cuts[count] - 1) / BITMAP_WORD_BITS;
    uint32_t running = 0;
#pragma GCC unroll 4
    for (size_t word = first_word; word <= last_word; word++) {
        before[word - first_word] = running;
        running += (uint32_t)__builtin_popcountll(bits[word]);
    }
    /* Counting up to and including the story before a cut never reads past the last word. */
    size_t i = 0;
    while (cuts[i + 1] == cuts[0])
        i++;
    uint64_t below_first = ~(UINT64_MAX << cuts[0] % BITMAP_WORD_BITS);
    uint32_t previous = (uint32_t)__builtin_popcountll(bits[first_word] & below_first);
#pragma GCC unroll 4
    for (; i < count; i++) {
        uint32_t last = cuts[i + 1] - 1;
        size_t word = last / BITMAP_WORD_BITS;
        uint32_t rank = before[word - first_word] +
                        (uint32_t)__builtin_popcountll(bits[word] << (~last % BITMAP_WORD_BITS));
        sums[i] += rank - previous;
        previous = rank;
    }
}

/* `stories` rise. Those outside the cuts are left out. */
static void add_listed(const uint32_t *stories, size_t count, Numbers cuts, int64_t *sums)
{
    const uint32_t *end = stories + count;
    while (stories < end && *stories < cuts.items[0])
        stories++;
    bool apart = count * SEARCH_STEPS < cuts.count;
    size_t interval = 0;
    for (; stories < end && *stories < cuts.items[cuts.count]; stories++) {
        if (apart)
            interval = numbers_floor(cuts, *stories);
        while (*stories >= cuts.items[interval + 1])
            interval++;
        sums[interval]++;
    }
}

static void add_few(const uint64_t *bits, Numbers cuts, int64_t *sums)
{
    uint32_t stories[FEW_MAX + MEMBERS_SURPLUS];
    for (StoryRange rest = {cuts.items[0], cuts.items[cuts.count]}; rest.begin < rest.end;)
        add_listed(stories, members_take(bits, &rest, FEW_MAX, stories), cuts, sums);
}

/* Goes story by story, for sums that counting bits cannot give. */
static void add_each(Selected *selected, StorySet set, Numbers cuts, int64_t *sums, ToneSum *tone)
{
    size_t interval = 0;
    for (uint32_t story = selected_next(selected, set, cuts.items[0]);
         story < cuts.items[cuts.count]; story = selected_next(selected, set, story + 1)) {
        while (story >= cuts.items[interval + 1])
            interval++;
        sums[interval] += selected_weight(selected, story);
        if (tone)
            tone_sum_add(&tone[interval], selected_tone(selected, story));
    }
}

static void add_set(Selected *selected, StorySet set, Numbers cuts, int64_t *sums, ToneSum *tone)
{
    if (!sums || set.bound == 0)
        return;
    if (tone || selected_is_ngrams(selected)) {
        add_each(selected, set, cuts, sums, tone);
    } else if (!set.bits) {
        add_lengths(cuts.items, cuts.count, sums);
    } else if (set.bound <= FEW_MAX) {
        add_few(set.bits, cuts, sums);
    } else {
        Arena *scratch = &selected->matcher.evaluator->scratch;
        ArenaMark mark = scratch->top;
        uint32_t *before = ARENA_ARRAY(scratch, uint32_t, bitmap_words(selected->matcher.stories));
        add_many(set.bits, cuts.items, cuts.count, before, sums);
        scratch->top = mark;
    }
}

void selected_add_up(Selected *selected, const uint32_t *cuts, size_t count, Sums sums)
{
    if (cuts[0] == cuts[count])
        return;
    Numbers starts = {cuts, (uint32_t)count};
    if (selected->listed) {
        uint32_t stories[LISTED_MAX];
        postings_list(selected->listed, stories);
        add_listed(stories, selected->listed->count, starts, sums.hits);
    }
    add_set(selected, selected->hits, starts, sums.hits, sums.tone);
    add_set(selected, selected->total, starts, sums.total, NULL);
}

/* The first story of each of `count` buckets from `first` on, and then the range's end. */
static const uint32_t *find_cuts(Selected *selected, const Buckets *buckets, size_t first,
                                 size_t count)
{
    const Segment *segment = selected->matcher.segment;
    StoryRange range = selected->range;
    if (!buckets->edges && buckets->step == HOUR_MS && buckets->first % HOUR_MS == 0) {
        SegmentHours hours = segment_hours(segment);
        if (hours.start == buckets_start(buckets, first) && hours.count == count &&
            hours.first[0] == range.begin && hours.first[count] == range.end)
            return hours.first;
    }
    evaluator_spend(selected->matcher.evaluator, count * WORK_STEP);
    uint32_t *cuts = ARENA_ARRAY(selected->matcher.arena, uint32_t, count + 1);
    cuts[0] = range.begin;
    for (size_t i = 1; i < count; i++) {
        uint32_t cut = segment_first_at(segment, buckets_start(buckets, first + i));
        cuts[i] = CLAMP(cut, cuts[i - 1], range.end);
    }
    cuts[count] = range.end;
    return cuts;
}

void selected_add_buckets(Selected *selected, const Buckets *buckets, Sums sums)
{
    if (buckets->count == 0)
        return;
    const SegmentInfo *info = segment_info(selected->matcher.segment);
    size_t first = MIN(buckets_find(buckets, info->first_time), buckets->count - 1);
    size_t count = MIN(buckets_find(buckets, info->last_time), buckets->count - 1) - first + 1;
    Sums own = {sums.hits + first, sums.total + first, sums.tone ? sums.tone + first : NULL};
    selected_add_up(selected, find_cuts(selected, buckets, first, count), count, own);
}
