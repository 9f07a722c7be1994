/* Numbers strings in order of first sight. Every piece of every story is looked up here, so a
 * string of up to twelve bytes lies within its slot and a look-up touches one cache line:
 *
 *     head: bytes 0 to 7, or the hash of a longer string
 *     tail: | number (24 bits) | length + 1, or 255 (8 bits) | bytes 8 to 11 |      0 if unused */
#pragma once

#include "index/buffer.h"
#include "index/slice.h"
#include "index/vector.h"

#include <stdint.h>

enum {
    STRING_INLINE_MAX = 12,
    STRING_LENGTH_SHIFT = 32,
    STRING_NUMBER_SHIFT = 40
};

typedef struct {
    uint64_t head;
    uint64_t tail;
} StringSlot;

typedef struct {
    Buffer slots;
    size_t mask;
    StringSlot seed; /* random, so that no feed can be made of colliding words */
    Buffer text;
    Buffer offsets; /* a size_t for each string, and one for the end */
    uint32_t count;
} StringTable;

void string_table_init(StringTable *table);
void string_table_clear(StringTable *table);
size_t string_table_memory(const StringTable *table);

/* The string's number, which is new if it equals the count before the call. */
uint32_t string_table_add(StringTable *table, Slice string);

static inline Slice string_table_get(const StringTable *table, uint32_t number)
{
    const size_t *offsets = BUFFER_ITEMS(&table->offsets, size_t) + number;
    return (Slice){table->text.data + offsets[0], offsets[1] - offsets[0]};
}

extern const StringSlot string_masks[STRING_INLINE_MAX + 1];

ALWAYS_INLINE StringSlot string_inline_key(Slice padded)
{
    StringSlot key;
    memcpy(&key, padded.data, sizeof key);
    key.head &= string_masks[padded.length].head;
    key.tail &= string_masks[padded.length].tail;
    key.tail |= (uint64_t)(padded.length + 1) << STRING_LENGTH_SHIFT;
    return key;
}

ALWAYS_INLINE size_t string_home(const StringTable *table, StringSlot key)
{
    __uint128_t product =
        (__uint128_t)(key.head ^ table->seed.head) * (key.tail ^ table->seed.tail);
    return (size_t)(product ^ product >> (sizeof(uint64_t) * CHAR_BIT)) & table->mask;
}

ALWAYS_INLINE bool string_slot_holds(StringSlot slot, StringSlot key)
{
    uint64_t key_bits = (UINT64_C(1) << STRING_NUMBER_SHIFT) - 1;
    return ((slot.head ^ key.head) | ((slot.tail ^ key.tail) & key_bits)) == 0;
}

/* string_table_add, for a string from whose start 16 bytes can be read. */
ALWAYS_INLINE uint32_t string_table_add_padded(StringTable *table, Slice padded)
{
    if (G_LIKELY(padded.length <= STRING_INLINE_MAX)) {
        const StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
        StringSlot key = string_inline_key(padded);
        size_t at = string_home(table, key);
        do {
            if (G_LIKELY(string_slot_holds(slots[at], key)))
                return (uint32_t)(slots[at].tail >> STRING_NUMBER_SHIFT);
            at = (at + 1) & table->mask;
        } while (slots[at].tail);
    }
    return string_table_add(table, padded);
}
