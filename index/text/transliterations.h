/* What two of ICU's transliterators make of single characters. The build writes these tables with
 * ICU's `uconv` (write_transliterations.cmake), because opening a transliterator takes longer than
 * most queries do. */
#pragma once

#include <unicode/umachine.h>

enum {
    LATIN_FIRST = 0x00c0,
    LATIN_LAST = 0x02af,
    LATIN_PLAIN_MAX = 3,
    HAN_FIRST = 0x3400,
    HAN_LAST = 0x9fff,
};

/* Latin-ASCII, for small letters. Each entry is a string that ends with a zero. */
extern const UChar latin_to_ascii[LATIN_LAST - LATIN_FIRST + 1][LATIN_PLAIN_MAX + 1];

/* Traditional-Simplified. */
extern const UChar32 han_to_simplified[HAN_LAST - HAN_FIRST + 1];

/* A hash of both tables, which differ between versions of ICU. */
extern const uint32_t transliterations_hash;
