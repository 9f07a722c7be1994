/* The Bloom filters of a segment: one for each long story, of its pairs of consecutive terms, and
 * one of the identities. All of a key's bits lie in one 32-bit word, so a probe is one read. */
#pragma once

#include <stdint.h>

enum {
    FILTER_WORD_BITS = 32,
    FILTER_BIT_INDEX_BITS = 5,
    PAIR_FILTER_BITS_A_TOKEN = 2,
    PAIR_FILTER_TOKENS_MIN = 96, /* a shorter story is scanned as fast as its filter is fetched */
    IDENTITY_FILTER_BITS_A_STORY = 8,
    IDENTITY_FILTER_BITS_SET = 4,
};

typedef struct {
    uint32_t word;
    uint32_t bits;
} FilterProbe;

static inline uint32_t pair_filter_words(uint32_t tokens)
{
    return tokens < PAIR_FILTER_TOKENS_MIN ? 0
                                           : tokens * PAIR_FILTER_BITS_A_TOKEN / FILTER_WORD_BITS;
}

/* A pair sets only one bit, which gives the fewest false positives at two bits a token. */
static inline uint32_t pair_bit(uint32_t first, uint32_t second, uint32_t words)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    uint32_t hash = (first << 1 ^ second) * golden_ratio;
    return (uint32_t)((uint64_t)hash * (uint32_t)(words * FILTER_WORD_BITS) >> FILTER_WORD_BITS);
}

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
