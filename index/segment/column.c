#include "index/segment/column.h"

void column_pack(const uint64_t *values, size_t count, uint32_t width, Buffer *out)
{
    char *next = buffer_extend(out, (count * width + CHAR_BIT - 1) / CHAR_BIT);
    uint64_t pending = 0;
    uint32_t pending_bits = 0;
    for (size_t i = 0; i < count && width; i++) {
        pending |= values[i] << pending_bits;
        pending_bits += width;
        memcpy(next, &pending, sizeof pending);
        uint32_t whole_bytes = pending_bits / CHAR_BIT;
        next += whole_bytes;
        pending = whole_bytes < sizeof pending ? pending >> (whole_bytes * CHAR_BIT) : 0;
        pending_bits %= CHAR_BIT;
    }
}

uint32_t column_write(const uint64_t *values, size_t count, Buffer *out)
{
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= values[i];
    uint32_t width = column_width(any);
    g_assert(width <= COLUMN_WIDTH_MAX);
    column_pack(values, count, width, out);
    return width;
}
