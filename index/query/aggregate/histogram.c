#include "index/query/aggregate/histogram.h"

#include "base/bitmap.h"
#include "base/lanes_512.h"
#include "index/segment/segment.h"

enum {
    /* The hour guide places this many stories in the time that one binary search takes. */
    GUIDED_PER_INTERVAL = 6,
    SEARCHED_AT_ONCE = 8,
    HALF_BITS = 32,
    WINDOW_HALVES = 64, /* the halves of words that four AVX-512 registers hold */
};

VECTOR_CLONES void histogram_add_all(Intervals intervals, int64_t *restrict sums)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < intervals.count; i++)
        sums[i] += intervals.starts[i + 1] - intervals.starts[i];
}

/* Looks up a nearby interval for each story in the hour guide, and steps forward from there. */
ALWAYS_INLINE void add_guided(Intervals intervals, const uint32_t *stories, size_t count,
                              int64_t *sums)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint32_t story = stories[i];
        size_t interval = MIN(intervals.guide[story / HOUR_GUIDE_STORIES], intervals.count - 1);
        interval += story >= intervals.starts[interval + 1];
        while (G_UNLIKELY(story >= intervals.starts[interval + 1]))
            interval++;
        sums[interval]++;
    }
}

/* Finds the end of each interval in the list by binary search. Several searches run side by side,
 * so that their memory reads overlap. */
ALWAYS_INLINE void add_searched(Intervals intervals, const uint32_t *stories, size_t count,
                                int64_t *sums)
{
    size_t previous = 0;
    for (size_t base = 0; base < intervals.count; base += SEARCHED_AT_ONCE) {
        uint32_t ends[SEARCHED_AT_ONCE];
        const uint32_t *found[SEARCHED_AT_ONCE];
        for (size_t i = 0; i < SEARCHED_AT_ONCE; i++) {
            ends[i] = intervals.starts[MIN(base + i + 1, intervals.count)];
            found[i] = stories + previous;
        }
        size_t reach = 1;
        while (previous + reach < count && stories[previous + reach] < ends[SEARCHED_AT_ONCE - 1])
            reach *= 4;
        for (size_t left = MIN(reach + 1, count - previous); left > 1; left -= left / 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < SEARCHED_AT_ONCE; i++)
                found[i] = found[i][left / 2] < ends[i] ? found[i] + left / 2 : found[i];
        }
        for (size_t i = 0; i < MIN(SEARCHED_AT_ONCE, intervals.count - base); i++) {
            size_t rank = (size_t)(found[i] - stories) + (*found[i] < ends[i]);
            sums[base + i] += (int64_t)(rank - previous);
            previous = rank;
        }
        if (previous == count)
            return;
    }
}

VECTOR_CLONES void histogram_add_list(Intervals intervals, const uint32_t *stories, size_t count,
                                      int64_t *sums)
{
    if (intervals.guide && count < GUIDED_PER_INTERVAL * intervals.count)
        add_guided(intervals, stories, count, sums);
    else if (count > 0)
        add_searched(intervals, stories, count, sums);
}

/* An interval's count is the difference between the ranks of its two ends, where a rank is the
 * number of set bits so far. `before` gets the rank at the start of each word. Ranks are taken at
 * an interval's last story and not at its end, so that no word past the bitmap is read. */
VECTOR_CLONES static void add_ranked(Intervals intervals, const uint64_t *bits,
                                     G_GNUC_UNUSED size_t words, uint32_t *restrict before,
                                     int64_t *restrict sums)
{
    size_t first_word = intervals.starts[0] / BITMAP_WORD_BITS;
    size_t last_word = (intervals.starts[intervals.count] - 1) / BITMAP_WORD_BITS;
    uint32_t running = 0;
#pragma GCC unroll 4
    for (size_t word = first_word; word <= last_word; word++) {
        before[word] = running;
        running += (uint32_t)__builtin_popcountll(bits[word]);
    }
    size_t i = 0;
    while (intervals.starts[i + 1] == intervals.starts[0])
        i++;
    uint64_t below_first = ~(UINT64_MAX << intervals.starts[0] % BITMAP_WORD_BITS);
    uint32_t previous = (uint32_t)__builtin_popcountll(bits[first_word] & below_first);
#pragma GCC unroll 4
    for (; i < intervals.count; i++) {
        uint32_t last = intervals.starts[i + 1] - 1;
        size_t word = last / BITMAP_WORD_BITS;
        uint32_t rank =
            before[word] + (uint32_t)__builtin_popcountll(bits[word] << (~last % BITMAP_WORD_BITS));
        sums[i] += rank - previous;
        previous = rank;
    }
}

#ifdef VECTOR_512
/* Returns the prefix sums: each lane plus all the lanes before it. */
VECTOR_512 ALWAYS_INLINE __m512i running_sums(__m512i counts)
{
    __m512i zero = _mm512_setzero_si512();
    counts = _mm512_add_epi32(counts, _mm512_alignr_epi32(counts, zero, WIDE_NUMBERS - 1));
    counts = _mm512_add_epi32(counts, _mm512_alignr_epi32(counts, zero, WIDE_NUMBERS - 2));
    counts = _mm512_add_epi32(counts, _mm512_alignr_epi32(counts, zero, WIDE_NUMBERS - 4));
    return _mm512_add_epi32(counts, _mm512_alignr_epi32(counts, zero, WIDE_NUMBERS / 2));
}

/* Returns numbers[index] for each of `indexes`, which are all below WINDOW_HALVES. */
VECTOR_512 ALWAYS_INLINE __m512i pick(const uint32_t *numbers, __m512i indexes)
{
    const __m512i *window = (const void *)numbers;
    __m512i low = _mm512_permutex2var_epi32(_mm512_loadu_si512(window), indexes,
                                            _mm512_loadu_si512(window + 1));
    __m512i high = _mm512_permutex2var_epi32(_mm512_loadu_si512(window + 2), indexes,
                                             _mm512_loadu_si512(window + 3));
    return _mm512_mask_mov_epi32(low, _mm512_test_epi32_mask(indexes, wide_of(WINDOW_HALVES / 2)),
                                 high);
}

/* Returns the rank at each of `bounds`. They must lie in the window that begins at half-word
 * `start`. */
VECTOR_512 ALWAYS_INLINE __m512i ranks_at(const uint32_t *halves, const uint32_t *before,
                                          uint32_t start, __m512i bounds)
{
    __m512i indexes =
        _mm512_sub_epi32(_mm512_srli_epi32(bounds, __builtin_ctz(HALF_BITS)), wide_of(start));
    __m512i from_bound =
        _mm512_sllv_epi32(wide_of(UINT32_MAX), _mm512_and_si512(bounds, wide_of(HALF_BITS - 1)));
    __m512i below = _mm512_andnot_si512(from_bound, pick(halves + start, indexes));
    return _mm512_add_epi32(pick(before + start, indexes), _mm512_popcnt_epi32(below));
}

VECTOR_512 ALWAYS_INLINE void add_eight(int64_t *sums, __m256i counts, __mmask8 lanes)
{
    __m512i old = _mm512_maskz_loadu_epi64(lanes, sums);
    _mm512_mask_storeu_epi64(sums, lanes, _mm512_add_epi64(old, _mm512_cvtepu32_epi64(counts)));
}

/* Does what add_ranked does, for sixteen intervals at a time and in 32-bit half-words. The bitmap
 * is copied into `scratch`, after the ranks, so that a window may reach past its end. If sixteen
 * intervals usually span more stories than a window holds, the plain version is as quick. */
VECTOR_512 static void add_ranked_512(Intervals intervals, const uint64_t *bits, size_t words,
                                      uint32_t *scratch, int64_t *sums)
{
    uint32_t end = intervals.starts[intervals.count];
    if (end - intervals.starts[0] > intervals.count * (WINDOW_HALVES * HALF_BITS / WIDE_NUMBERS)) {
        add_ranked(intervals, bits, words, scratch, sums);
        return;
    }
    uint32_t *before = scratch;
    uint32_t *halves = scratch + histogram_scratch_size(words) / 2;
    __m512i running = _mm512_setzero_si512();
    for (size_t word = intervals.starts[0] / BITMAP_WORD_BITS; word <= end / BITMAP_WORD_BITS;
         word += WIDE_WORDS) {
        __m512i block = _mm512_maskz_loadu_epi64((__mmask8)wide_first(words - word), bits + word);
        __m512i counts = _mm512_popcnt_epi32(block);
        __m512i through = running_sums(counts);
        _mm512_storeu_si512(halves + 2 * word, block);
        _mm512_storeu_si512(before + 2 * word,
                            _mm512_add_epi32(running, _mm512_sub_epi32(through, counts)));
        running =
            _mm512_add_epi32(running, _mm512_permutexvar_epi32(wide_of(WIDE_NUMBERS - 1), through));
    }
    __m512i previous =
        ranks_at(halves, before, intervals.starts[0] / HALF_BITS, wide_of(intervals.starts[0]));
    for (size_t i = 0, taken = 0; i < intervals.count; i += taken) {
        uint32_t start = intervals.starts[i + 1] / HALF_BITS;
        __mmask16 lanes = (__mmask16)wide_first(intervals.count - i);
        __m512i ends = _mm512_maskz_loadu_epi32(lanes, intervals.starts + i + 1);
        __m512i ranks = ranks_at(halves, before, start, ends);
        __m512i counts =
            _mm512_sub_epi32(ranks, _mm512_alignr_epi32(ranks, previous, WIDE_NUMBERS - 1));
        uint32_t window_end = (start + WINDOW_HALVES) * HALF_BITS;
        taken = WIDE_NUMBERS;
        previous = ranks;
        if (G_UNLIKELY(intervals.starts[MIN(i + WIDE_NUMBERS, intervals.count)] >= window_end)) {
            lanes = _mm512_mask_cmplt_epu32_mask(lanes, ends, wide_of(window_end));
            taken = (size_t)__builtin_popcount(lanes);
            previous = _mm512_permutexvar_epi32(wide_of((uint32_t)taken - 1), ranks);
        }
        add_eight(sums + i, _mm512_castsi512_si256(counts), (__mmask8)lanes);
        add_eight(sums + i + WIDE_WORDS, _mm512_extracti64x4_epi64(counts, 1),
                  (__mmask8)(lanes >> WIDE_WORDS));
    }
}
#endif

size_t histogram_scratch_size(size_t words)
{
    return 2 * (2 * words + 2 * WINDOW_HALVES);
}

void histogram_add_bitmap(Intervals intervals, const uint64_t *bits, size_t words,
                          uint32_t *scratch, int64_t *sums)
{
    VECTOR_BEST(add_ranked)(intervals, bits, words, scratch, sums);
}
