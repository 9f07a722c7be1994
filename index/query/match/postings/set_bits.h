/* Lists the members of a bitmap that is mostly empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t begin;
    uint32_t end;
} StoryRange;

/* One call may list this many more than it is asked for. */
enum {
    SET_BITS_SURPLUS = 512
};

/* Writes the first members within `range`, at least `wanted` if there are that many, and returns
 * how many. Moves the start of the range past all that it has looked at. */
size_t set_bits_list(const uint64_t *bits, StoryRange *range, size_t wanted, uint32_t *members);

/* Finds the last member within `range`. False if there is none. */
bool set_bits_last(const uint64_t *bits, StoryRange range, uint32_t *member);
