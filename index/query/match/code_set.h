/* Finds where any of a set of codes may end, 64 bytes at a time, at a cost that does not depend on
 * the size of the set. Each code is dealt to one of eight lanes, the bits of a byte. Four tables
 * say which lanes allow each half of a code's last byte and of the byte before it; a place passes
 * if all four agree on a lane. No code of the set is missed, and few others pass. */
#pragma once

#include "index/segment/codes.h"

enum {
    SIEVE_BLOCK = 64,
    SIEVE_NIBBLE_VALUES = 16
};

/* Zero it to begin. */
typedef struct {
    uint8_t last_low[SIEVE_NIBBLE_VALUES];
    uint8_t last_high[SIEVE_NIBBLE_VALUES];
    uint8_t before_low[SIEVE_NIBBLE_VALUES];
    uint8_t before_high[SIEVE_NIBBLE_VALUES];
    unsigned added;
} Sieve;

void sieve_add(Sieve *sieve, uint32_t stoppers, uint32_t form);

typedef struct {
    const char *block;
    uint64_t places; /* bit i is set if a code may have its last byte at block[i] */
} SieveHits;

/* The first block from `from` on with places before `end`; none has if `places` is 0. It reads one
 * byte before `from` and a block past `end`. A code of one byte passes only after another code. */
SieveHits sieve_next(const Sieve *sieve, const char *from, const char *end);

/* The same without vector instructions. */
SieveHits sieve_next_plain(const Sieve *sieve, const char *from, const char *end);
