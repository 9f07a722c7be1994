/* Sixteen bytes at a time, through SIMDe: SSE2 on x86, NEON on Arm. A comparison gives 0xff in the
 * lanes where it holds. */
#pragma once

#include "base/vector.h"

#include <simde/x86/sse2.h>

typedef simde__m128i Lanes;

enum {
    LANES = sizeof(Lanes),
    ASCII_CASE_BIT = 0x20
};

ALWAYS_INLINE Lanes lanes_load(const void *bytes)
{
    return simde_mm_loadu_si128((const Lanes *)bytes);
}

ALWAYS_INLINE Lanes lanes_of(int byte)
{
    return simde_mm_set1_epi8((int8_t)byte);
}

ALWAYS_INLINE Lanes lanes_or(Lanes a, Lanes b)
{
    return simde_mm_or_si128(a, b);
}

ALWAYS_INLINE Lanes lanes_equal(Lanes bytes, int value)
{
    return simde_mm_cmpeq_epi8(bytes, lanes_of(value));
}

/* From `first` to `last` inclusive, as unsigned bytes. */
ALWAYS_INLINE Lanes lanes_within(Lanes bytes, int first, int last)
{
    Lanes above_first = simde_mm_sub_epi8(bytes, lanes_of(first));
    return simde_mm_cmpeq_epi8(simde_mm_min_epu8(above_first, lanes_of(last - first)), above_first);
}

ALWAYS_INLINE Lanes lanes_alphanumeric(Lanes bytes)
{
    return lanes_or(lanes_within(lanes_or(bytes, lanes_of(ASCII_CASE_BIT)), 'a', 'z'),
                    lanes_within(bytes, '0', '9'));
}

/* A bit for each lane where a comparison holds. */
ALWAYS_INLINE uint64_t lanes_mask(Lanes compared)
{
    return (uint32_t)simde_mm_movemask_epi8(compared);
}
