/* Small operations that the AVX-512 versions of functions (vector.h) share. */
#pragma once

#include "base/vector.h"

#ifdef VECTOR_512
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WIDE_BYTES = sizeof(__m512i),
    WIDE_NUMBERS = sizeof(__m512i) / sizeof(uint32_t),
    WIDE_WORDS = sizeof(__m512i) / sizeof(uint64_t),
};

/* A mask of the first `count` lanes, or of all lanes if there are fewer. */
VECTOR_512 ALWAYS_INLINE uint64_t wide_first(size_t count)
{
    return _bzhi_u64(UINT64_MAX, (unsigned)(count < WIDE_BYTES ? count : WIDE_BYTES));
}

/* Widens sixteen bytes to sixteen 32-bit numbers. */
VECTOR_512 ALWAYS_INLINE __m512i wide_from_bytes(const uint8_t *bytes)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
}

VECTOR_512 ALWAYS_INLINE __m512i wide_of(uint32_t number)
{
    return _mm512_set1_epi32((int)number);
}

/* A vector in which each lane holds its own index. */
VECTOR_512 ALWAYS_INLINE __m512i wide_lanes(void)
{
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

VECTOR_512 ALWAYS_INLINE __m512i wide_byte_lanes(void)
{
    const uint32_t four_more = 0x04040404;
    const uint32_t first_four = 0x03020100;
    return _mm512_add_epi32(_mm512_mullo_epi32(wide_lanes(), wide_of(four_more)),
                            wide_of(first_four));
}
#endif
