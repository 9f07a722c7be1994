/* Finds the set bits of a bitmap of stories. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t begin;
    uint32_t end;
} StoryRange;

/* set_bits_list may write this many more numbers than it is asked for. */
enum {
    SET_BITS_SURPLUS = 64
};

/* Writes the numbers of the first set bits within `range` to `members`, and returns how many. It
 * writes at least `wanted` if there are that many. It moves the start of the range past the bits
 * that it has examined. */
size_t set_bits_list(const uint64_t *bits, StoryRange *range, size_t wanted, uint32_t *members);

void set_bits_clear(uint64_t *bits, StoryRange range);

/* Finds the last set bit within `range`. Returns false if there is none. */
bool set_bits_last(const uint64_t *bits, StoryRange range, uint32_t *member);
