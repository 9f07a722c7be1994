/* Sets of story numbers as arrays of 64-bit words. Bits past the last story are zero. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BITMAP_WORD_BITS = 64
};

static inline size_t bitmap_words(size_t bits)
{
    return (bits + BITMAP_WORD_BITS - 1) / BITMAP_WORD_BITS;
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t bit)
{
    return (bitmap[bit / BITMAP_WORD_BITS] >> (bit % BITMAP_WORD_BITS)) & 1;
}

static inline void bitmap_set(uint64_t *bitmap, size_t bit)
{
    bitmap[bit / BITMAP_WORD_BITS] |= UINT64_C(1) << (bit % BITMAP_WORD_BITS);
}

static inline void bitmap_clear(uint64_t *bitmap, size_t bit)
{
    bitmap[bit / BITMAP_WORD_BITS] &= ~(UINT64_C(1) << (bit % BITMAP_WORD_BITS));
}

ALWAYS_INLINE void bitmap_set_all(uint64_t *bitmap, const uint32_t *numbers, size_t count)
{
    /* The two halves of the list are interleaved. Neighbouring numbers often fall in the same word,
     * and each write to it would wait for the one before. */
    size_t half = count / 2;
#pragma GCC unroll 2
    for (size_t i = 0; i < half; i++) {
        bitmap_set(bitmap, numbers[i]);
        bitmap_set(bitmap, numbers[half + i]);
    }
    if (count % 2)
        bitmap_set(bitmap, numbers[count - 1]);
}

/* Moves those of `numbers` that are members to the front, and returns how many they are. */
ALWAYS_INLINE size_t bitmap_keep(const uint64_t *bitmap, uint32_t *numbers, size_t count)
{
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t number = numbers[i];
        numbers[kept] = number;
        kept += bitmap_get(bitmap, number);
    }
    return kept;
}

/* The first member at or after `bit`, or `end` if there is none before it. */
static inline size_t bitmap_next(const uint64_t *bitmap, size_t bit, size_t end)
{
    while (bit < end) {
        uint64_t rest = bitmap[bit / BITMAP_WORD_BITS] >> (bit % BITMAP_WORD_BITS);
        if (rest) {
            bit += (size_t)__builtin_ctzll(rest);
            return bit < end ? bit : end;
        }
        bit += BITMAP_WORD_BITS - bit % BITMAP_WORD_BITS;
    }
    return end;
}
