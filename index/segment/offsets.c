#include "index/segment/offsets.h"

uint32_t offsets_write(const uint64_t *values, size_t items, Buffer *out)
{
    uint64_t any = 0;
    for (size_t i = 0; i < items; i += OFFSETS_A_BLOCK)
        any |= values[MIN(i + OFFSETS_A_BLOCK, items)] - values[i];
    uint32_t width = column_width(any);
    for (size_t i = 0; i < items; i += OFFSETS_A_BLOCK) {
        uint64_t distances[OFFSETS_A_BLOCK + 1];
        for (size_t item = 0; item < G_N_ELEMENTS(distances); item++)
            distances[item] = values[MIN(i + item, items)] - values[i];
        buffer_append(out, &(uint32_t){(uint32_t)values[i]}, sizeof(uint32_t));
        column_pack(distances, G_N_ELEMENTS(distances), width, out);
    }
    return width;
}
