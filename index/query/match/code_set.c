#include "index/query/match/code_set.h"

#include <glib.h>
#include <limits.h>

#ifdef __x86_64__
#include <immintrin.h>
#define WIDE __attribute__((target("avx2")))
#define WIDE_AVAILABLE __builtin_cpu_supports("avx2")
#else
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx2.h>
#define WIDE
#define WIDE_AVAILABLE true
#endif

enum {
    NIBBLE_BITS = 4,
    NIBBLE_MASK = CODE_SET_NIBBLE_VALUES - 1
};

void code_set_add(CodeSet *codes, uint32_t stoppers, uint32_t form)
{
    Code code = code_of(stoppers, form);
    /* Codes of one byte share two lanes of their own. They allow nearly any byte before them, which
     * would cause false positives for a longer code in the same lane. */
    enum {
        SHORT_LANES = 2
    };
    unsigned turn = codes->added++;
    unsigned place =
        code.length == 1 ? turn % SHORT_LANES : SHORT_LANES + turn % (CHAR_BIT - SHORT_LANES);
    uint8_t lane = (uint8_t)(1U << place);

    uint8_t last = code.bytes[code.length - 1];
    codes->last_low[last & NIBBLE_MASK] |= lane;
    codes->last_high[last >> NIBBLE_BITS] |= lane;
    if (code.length > 1) {
        uint8_t before = code.bytes[code.length - 2];
        codes->before_low[before & NIBBLE_MASK] |= lane;
        codes->before_high[before >> NIBBLE_BITS] |= lane;
        return;
    }
    for (unsigned nibble = 0; nibble < CODE_SET_NIBBLE_VALUES; nibble++) {
        codes->before_low[nibble] |= lane;
        if (nibble >= (CODE_BYTE_VALUES - stoppers) >> NIBBLE_BITS)
            codes->before_high[nibble] |= lane;
    }
}

static inline CodeSetHits hits_before(const char *block, uint64_t places, const char *end)
{
    return (CodeSetHits){block, places & UINT64_MAX >> MAX(CODE_SET_BLOCK - (end - block), 0)};
}

CodeSetHits code_set_find_plain(const CodeSet *codes, const char *from, const char *end)
{
    for (; from < end; from += CODE_SET_BLOCK) {
        uint64_t places = 0;
        for (int i = 0; i < CODE_SET_BLOCK; i++) {
            uint8_t last = (uint8_t)from[i];
            uint8_t before = (uint8_t)from[i - 1];
            uint8_t lanes =
                codes->last_low[last & NIBBLE_MASK] & codes->last_high[last >> NIBBLE_BITS] &
                codes->before_low[before & NIBBLE_MASK] & codes->before_high[before >> NIBBLE_BITS];
            places |= (uint64_t)(lanes != 0) << i;
        }
        if (places)
            return hits_before(from, places, end);
    }
    return (CodeSetHits){end, 0};
}

WIDE static inline __m256i lanes_of(const char *block, const uint8_t *low, const uint8_t *high)
{
    __m256i mask = _mm256_set1_epi8(NIBBLE_MASK);
    __m256i bytes = _mm256_loadu_si256((const void *)block);
    __m256i lows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)low));
    __m256i highs = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)high));
    return _mm256_and_si256(
        _mm256_shuffle_epi8(lows, _mm256_and_si256(bytes, mask)),
        _mm256_shuffle_epi8(highs, _mm256_and_si256(_mm256_srli_epi16(bytes, NIBBLE_BITS), mask)));
}

WIDE static inline uint64_t places_in_half(const CodeSet *codes, const char *half)
{
    __m256i lanes = _mm256_and_si256(lanes_of(half, codes->last_low, codes->last_high),
                                     lanes_of(half - 1, codes->before_low, codes->before_high));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(lanes, _mm256_setzero_si256()));
}

WIDE static CodeSetHits find_wide(const CodeSet *codes, const char *from, const char *end)
{
    for (; from < end; from += CODE_SET_BLOCK) {
        uint64_t places = places_in_half(codes, from) |
                          places_in_half(codes, from + sizeof(__m256i)) << sizeof(__m256i);
        if (places)
            return hits_before(from, places, end);
    }
    return (CodeSetHits){end, 0};
}

CodeSetHits code_set_find(const CodeSet *codes, const char *from, const char *end)
{
    return WIDE_AVAILABLE ? find_wide(codes, from, end) : code_set_find_plain(codes, from, end);
}
