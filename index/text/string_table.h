/* Interns strings, numbering them in the order in which they are first added. Every piece of every
 * story is looked up here, so a string of up to twelve bytes is stored within its slot, and a
 * look-up touches one cache line:
 *
 *     head: bytes 0 to 7, or the hash of a longer string
 *     tail: | number (24 bits) | length + 1, or 255 (8 bits) | bytes 8 to 11 |      0 if unused */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

typedef struct {
    uint64_t head;
    uint64_t tail;
} StringSlot;

typedef struct {
    Buffer slots;
    size_t mask;
    unsigned shift;  /* turns a 64-bit hash into a slot */
    StringSlot seed; /* random and odd, so that input cannot be crafted to collide */
    Buffer text;
    Buffer offsets; /* a size_t for each string, and one for the end */
    uint32_t count;
} StringTable;

void string_table_init(StringTable *table);
void string_table_clear(StringTable *table);
size_t string_table_memory(const StringTable *table);

/* Returns the string's number, adding it if it is new. A new string's number is the table's `count`
 * before the call. */
uint32_t string_table_add(StringTable *table, Slice string);

#define STRING_ABSENT UINT32_MAX

/* The string's number, or STRING_ABSENT. Threads may share a table that none of them adds to. */
uint32_t string_table_find(const StringTable *table, Slice string);

/* Writes the number of each of a scanner's pieces, given its text and starts. */
void string_table_add_pieces(StringTable *table, const char *text, const uint32_t *starts,
                             size_t count, uint32_t *numbers);

static inline Slice string_table_get(const StringTable *table, uint32_t number)
{
    const size_t *offsets = BUFFER_ITEMS(&table->offsets, size_t) + number;
    return (Slice){table->text.data + offsets[0], offsets[1] - offsets[0]};
}
