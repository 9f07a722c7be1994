/* A vector search of a story's text for any of a set of codes, in the manner of the Teddy
 * algorithm. It reads 64 bytes at a time, at a cost that does not depend on the size of the set.
 *
 * Each code is assigned to one of eight lanes, which are the bits of a byte. Four tables say which
 * lanes allow each nibble of a code's last byte and of the byte before it. A position is reported
 * if all four allow the same lane. No code of the set is missed, but the caller must rule out a few
 * false positives. */
#pragma once

#include "index/segment/codes.h"

enum {
    CODE_SET_BLOCK = 64,
    CODE_SET_NIBBLE_VALUES = 16
};

/* A zeroed CodeSet is empty. */
typedef struct {
    uint8_t last_low[CODE_SET_NIBBLE_VALUES];
    uint8_t last_high[CODE_SET_NIBBLE_VALUES];
    uint8_t before_low[CODE_SET_NIBBLE_VALUES];
    uint8_t before_high[CODE_SET_NIBBLE_VALUES];
    unsigned added;
} CodeSet;

void code_set_add(CodeSet *codes, uint32_t stoppers, uint32_t form);

typedef struct {
    const char *block;
    uint64_t places; /* bit i is set if a code may have its last byte at block[i] */
} CodeSetHits;

/* Returns the first block from `from` on in which a code may end before `end`. If there is none,
 * `places` is 0. It reads one byte before `from` and up to a block past `end`. A code of one byte
 * is found only where it follows another code. */
CodeSetHits code_set_find(const CodeSet *codes, const char *from, const char *end);

/* Does what code_set_find does without vector instructions, for processors without AVX2. */
CodeSetHits code_set_find_plain(const CodeSet *codes, const char *from, const char *end);
