/* The Bloom filter of a segment's identities. All of a key's bits lie in one 32-bit word, so a
 * probe is one read. */
#pragma once

#include <stdint.h>

enum {
    FILTER_WORD_BITS = 32,
    FILTER_BIT_INDEX_BITS = 5,
    IDENTITY_FILTER_BITS_A_STORY = 8,
    IDENTITY_FILTER_BITS_SET = 4,
};

typedef struct {
    uint32_t word;
    uint32_t bits;
} FilterProbe;

static inline uint32_t identity_filter_words(uint32_t stories)
{
    return stories / (FILTER_WORD_BITS / IDENTITY_FILTER_BITS_A_STORY) + 1;
}

/* `high` is the sort key, so sorted identities probe the filter from front to back. */
static inline FilterProbe identity_probe(uint64_t high, uint32_t words)
{
    FilterProbe probe = {(uint32_t)((high >> FILTER_WORD_BITS) * words >> FILTER_WORD_BITS), 0};
    for (unsigned i = 1; i <= IDENTITY_FILTER_BITS_SET; i++)
        probe.bits |=
            1U << ((high >> (FILTER_WORD_BITS - i * FILTER_BIT_INDEX_BITS)) % FILTER_WORD_BITS);
    return probe;
}
