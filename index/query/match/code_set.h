/* Finds where any of a set of codes may end, 64 bytes at a time, at a cost that does not depend on
 * the size of the set. Each code is dealt to one of eight lanes, the bits of a byte. Four tables
 * say which lanes allow each half of a code's last byte and of the byte before it; a place passes
 * if all four agree on a lane. No code of the set is missed, and few others pass. */
#pragma once

#include "index/segment/codes.h"

enum {
    CODE_SET_BLOCK = 64,
    CODE_SET_NIBBLE_VALUES = 16
};

/* Zero it to begin. */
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

/* The first block from `from` on with places before `end`; none has if `places` is 0. It reads one
 * byte before `from` and a block past `end`. A code of one byte passes only after another code. */
CodeSetHits code_set_find(const CodeSet *codes, const char *from, const char *end);

/* The same without vector instructions. */
CodeSetHits code_set_find_plain(const CodeSet *codes, const char *from, const char *end);
