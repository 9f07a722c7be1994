#include "index/query/match/postings/set_bits.h"

#include "base/bitmap.h"
#include "base/vector.h"

#include <glib.h>
#include <simde/x86/sse2.h>

enum {
    BLOCK_WORDS = SET_BITS_SURPLUS / BITMAP_WORD_BITS,
    VECTOR_WORDS = sizeof(simde__m128i) / sizeof(uint64_t),
    ALL_LANES = 0xFFFF,
};

ALWAYS_INLINE bool block_is_empty(const uint64_t *words)
{
    simde__m128i any = simde_mm_setzero_si128();
    for (size_t i = 0; i < BLOCK_WORDS; i += VECTOR_WORDS)
        any = simde_mm_or_si128(any, simde_mm_loadu_si128((const simde__m128i *)(words + i)));
    return simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(any, simde_mm_setzero_si128())) == ALL_LANES;
}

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
    while (word < last && (size_t)(next - members) < wanted) {
        while (word + BLOCK_WORDS <= last && block_is_empty(bits + word)) {
            word += BLOCK_WORDS;
            mask = UINT64_MAX;
        }
        for (size_t end = MIN(word + BLOCK_WORDS, last); word < end; word++, mask = UINT64_MAX)
            next = list_word(bits[word] & mask, word, next);
    }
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
        while (word >= range.begin / BITMAP_WORD_BITS + BLOCK_WORDS &&
               block_is_empty(bits + word - BLOCK_WORDS))
            word -= BLOCK_WORDS;
        range.end = (uint32_t)(word * BITMAP_WORD_BITS);
    }
    return false;
}
