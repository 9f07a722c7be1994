#include "index/query/aggregate/histogram.h"

#include "base/bitmap.h"

#include <glib.h>

enum {
    SEARCHED_AT_ONCE = 8,
};

VECTOR_CLONES void histogram_add_all(Intervals intervals, int64_t *restrict sums)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < intervals.count; i++)
        sums[i] += intervals.starts[i + 1] - intervals.starts[i];
}

/* Finds the end of each interval in the list by binary search. Several searches run side by side,
 * so that their memory reads overlap. */
VECTOR_CLONES void histogram_add_list(Intervals intervals, const uint32_t *stories, size_t count,
                                      int64_t *sums)
{
    size_t previous = 0;
    for (size_t base = 0; base < intervals.count && previous < count; base += SEARCHED_AT_ONCE) {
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
    }
}

/* An interval's count is the difference between the ranks of its two ends, where a rank is the
 * number of set bits so far. `before` gets the rank at the start of each word. Ranks are taken at
 * an interval's last story and not at its end, so that no word past the bitmap is read. */
VECTOR_CLONES void histogram_add_bitmap(Intervals intervals, const uint64_t *bits,
                                        uint32_t *restrict before, int64_t *restrict sums)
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
