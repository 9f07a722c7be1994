#include "index/query/match/postings/set_bits.h"

#include "base/bitmap.h"
#include "base/vector.h"

#include <glib.h>

ALWAYS_INLINE uint32_t *list_word(uint64_t bits, size_t word, uint32_t *members)
{
    for (; bits; bits &= bits - 1)
        *members++ = (uint32_t)(word * BITMAP_WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
    return members;
}

VECTOR_CLONES size_t set_bits_list(const uint64_t *bits, StoryRange *range, size_t wanted,
                                   uint32_t *members)
{
    if (range->begin >= range->end)
        return 0;
    size_t word = range->begin / BITMAP_WORD_BITS;
    size_t last = (range->end - 1) / BITMAP_WORD_BITS;
    uint64_t mask = UINT64_MAX << range->begin % BITMAP_WORD_BITS;
    uint32_t *next = members;
    for (; word < last && (size_t)(next - members) < wanted; word++, mask = UINT64_MAX)
        next = list_word(bits[word] & mask, word, next);
    range->begin = (uint32_t)(word * BITMAP_WORD_BITS);
    if ((size_t)(next - members) < wanted) {
        next =
            list_word(bits[last] & mask & UINT64_MAX >> -range->end % BITMAP_WORD_BITS, last, next);
        range->begin = range->end;
    }
    return (size_t)(next - members);
}

void set_bits_clear(uint64_t *bits, StoryRange range)
{
    while (range.begin < range.end) {
        uint32_t first = range.begin % BITMAP_WORD_BITS;
        uint32_t count = MIN(range.end - range.begin, BITMAP_WORD_BITS - first);
        bits[range.begin / BITMAP_WORD_BITS] &=
            ~(UINT64_MAX >> (BITMAP_WORD_BITS - count) << first);
        range.begin += count;
    }
}

bool set_bits_last(const uint64_t *bits, StoryRange range, uint32_t *member)
{
    while (range.end > range.begin) {
        uint32_t last = range.end - 1;
        size_t word = last / BITMAP_WORD_BITS;
        uint64_t rest = bits[word] << (~last % BITMAP_WORD_BITS);
        if (rest) {
            *member = last - (uint32_t)__builtin_clzll(rest);
            return *member >= range.begin;
        }
        range.end = (uint32_t)(word * BITMAP_WORD_BITS);
    }
    return false;
}
