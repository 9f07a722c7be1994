/* The Bloom filters of a segment: one for each long story, of its pairs of consecutive terms, and
 * one of the identities. All of a key's bits lie in one 32-bit word, so a probe is one read. */
#pragma once

#include <stdint.h>

enum {
    FILTER_WORD_BITS = 32,
    FILTER_BIT_INDEX_BITS = 5,
    PAIR_FILTER_BITS_A_TOKEN = 3,
    PAIR_FILTER_TOKENS_MIN = 96, /* a shorter story is scanned as fast as its filter is fetched */
    IDENTITY_FILTER_BITS_A_STORY = 8,
};

typedef struct {
    uint32_t word;
    uint32_t bits;
} FilterProbe;

static inline FilterProbe filter_probe(uint64_t hash, uint32_t words, unsigned bit_count)
{
    FilterProbe probe = {(uint32_t)((hash >> FILTER_WORD_BITS) * words >> FILTER_WORD_BITS), 0};
    for (unsigned i = 1; i <= bit_count; i++)
        probe.bits |=
            1U << ((hash >> (FILTER_WORD_BITS - i * FILTER_BIT_INDEX_BITS)) % FILTER_WORD_BITS);
    return probe;
}

static inline uint32_t pair_filter_words(uint32_t tokens)
{
    return tokens < PAIR_FILTER_TOKENS_MIN ? 0
                                           : tokens * PAIR_FILTER_BITS_A_TOKEN / FILTER_WORD_BITS;
}

static inline FilterProbe pair_probe(uint32_t first, uint32_t second, uint32_t words)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return filter_probe(((uint64_t)first << 1 ^ second) * golden_ratio, words, 2);
}

static inline uint32_t identity_filter_words(uint32_t stories)
{
    return stories / (FILTER_WORD_BITS / IDENTITY_FILTER_BITS_A_STORY) + 1;
}

/* `high` is the sort key, so sorted identities probe the filter from front to back. */
static inline FilterProbe identity_probe(uint64_t high, uint32_t words)
{
    return filter_probe(high, words, 4);
}
