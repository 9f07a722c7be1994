/* What the AVX-512 twins (vector.h) share. */
#pragma once

#include "index/vector.h"

#ifdef VECTOR_512
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WIDE_BYTES = sizeof(__m512i),
    WIDE_NUMBERS = sizeof(__m512i) / sizeof(uint32_t),
    WIDE_WORDS = sizeof(__m512i) / sizeof(uint64_t),
};

/* A mask of the first `count` lanes, or of all. */
VECTOR_512 ALWAYS_INLINE uint64_t wide_first(size_t count)
{
    return _bzhi_u64(UINT64_MAX, (unsigned)(count < WIDE_BYTES ? count : WIDE_BYTES));
}

/* Sixteen bytes, as as many numbers. */
VECTOR_512 ALWAYS_INLINE __m512i wide_from_bytes(const uint8_t *bytes)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
}

VECTOR_512 ALWAYS_INLINE __m512i wide_of(uint32_t number)
{
    return _mm512_set1_epi32((int)number);
}
#endif
