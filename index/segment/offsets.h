/* The bounds of items that lie end to end: numbers that never fall, one more than the items. They
 * are kept in blocks, as small distances from the block's first:
 *
 *     | first (32 bits) | 0 | distance | ... 33 in all, each of the width | padding to a byte |
 */
#pragma once

#include "index/segment/column.h"

enum {
    OFFSETS_A_BLOCK = 32
};

/* Eight bytes past the end of `blocks` are readable. */
typedef struct {
    const uint8_t *blocks;
    uint32_t width;
    uint32_t block_bytes;
} Offsets;

typedef struct {
    uint64_t begin;
    uint64_t end;
} Bounds;

static inline uint32_t offsets_block_bytes(uint32_t width)
{
    return sizeof(uint32_t) + ((OFFSETS_A_BLOCK + 1) * width + CHAR_BIT - 1) / CHAR_BIT;
}

static inline Bounds offsets_in_block(const uint8_t *block, uint32_t width, size_t item)
{
    uint32_t first;
    memcpy(&first, block, sizeof first);
    Column distances = {block + sizeof first, width};
    return (Bounds){first + column_get(distances, item), first + column_get(distances, item + 1)};
}

static inline Bounds offsets_get(Offsets offsets, size_t item)
{
    return offsets_in_block(offsets.blocks + item / OFFSETS_A_BLOCK * offsets.block_bytes,
                            offsets.width, item % OFFSETS_A_BLOCK);
}

/* Appends the `items` + 1 `values`, which fit 32 bits, and returns their width. */
uint32_t offsets_write(const uint64_t *values, size_t items, Buffer *out);
