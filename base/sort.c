#include "base/sort.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    DIGIT_VALUES = 1 << CHAR_BIT,
    KEY_BITS = 64
};

static void sort_by_digit(const SortEntry *from, SortEntry *to, size_t count, unsigned shift)
{
    uint32_t next[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        next[(uint8_t)(from[i].key >> shift)]++;
    uint32_t before = 0;
    for (size_t digit = 0; digit < DIGIT_VALUES; digit++) {
        uint32_t size = next[digit];
        next[digit] = before;
        before += size;
    }
    for (size_t i = 0; i < count; i++)
        to[next[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

void sort_entries(Buffer *entries, Buffer *spare)
{
    size_t count = BUFFER_COUNT(entries, SortEntry);
    const SortEntry *given = BUFFER_ITEMS(entries, SortEntry);
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= given[i].key ^ given[0].key;
        sorted &= given[i - 1].key <= given[i].key;
    }
    for (unsigned shift = 0; shift < KEY_BITS && !sorted; shift += CHAR_BIT) {
        if (!(uint8_t)(varying >> shift))
            continue;
        spare->length = 0;
        SortEntry *to = buffer_extend(spare, entries->length);
        sort_by_digit(BUFFER_ITEMS(entries, SortEntry), to, count, shift);
        Buffer result = *spare;
        *spare = *entries;
        *entries = result;
    }
}

void sort_ties(Buffer *entries, GCompareDataFunc compare, void *context)
{
    size_t count = BUFFER_COUNT(entries, SortEntry);
    SortEntry *sorted = BUFFER_ITEMS(entries, SortEntry);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && sorted[end].key == sorted[begin].key)
            end++;
        if (end - begin > 1)
            qsort_r(sorted + begin, end - begin, sizeof *sorted, compare, context);
    }
}
