/* An array of unsigned numbers, each as wide as the largest needs, packed without padding. */
#pragma once

#include "base/buffer.h"

#include <limits.h>
#include <stdint.h>

enum {
    COLUMN_WIDTH_MAX = 57
};

/* Eight bytes past the end of `bits` are readable. */
typedef struct {
    const uint8_t *bits;
    uint32_t width;
} Column;

static inline uint64_t bits_read(const uint8_t *bits, uint64_t position, uint32_t width)
{
    uint64_t window;
    memcpy(&window, bits + position / CHAR_BIT, sizeof window);
    return (window >> (position % CHAR_BIT)) & ((UINT64_C(1) << width) - 1);
}

static inline uint64_t column_get(Column column, size_t index)
{
    return bits_read(column.bits, (uint64_t)index * column.width, column.width);
}

static inline uint32_t column_width(uint64_t largest)
{
    return largest ? g_bit_storage(largest) : 0;
}

/* Appends `values`, packed at the given width. */
void column_pack(const uint64_t *values, size_t count, uint32_t width, Buffer *out);

/* Appends them at the least width that fits, and returns that width. */
uint32_t column_write(const uint64_t *values, size_t count, Buffer *out);
