/* Sets of story numbers as arrays of 64-bit words. Bits past the last story are zero. */
#pragma once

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
