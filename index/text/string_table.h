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
    unsigned shift;  /* turns a 64-bit hash into a slot */
    StringSlot seed; /* random and odd, so that no feed can be made of colliding words */
    Buffer text;
    Buffer offsets; /* a size_t for each string, and one for the end */
    uint32_t count;
} StringTable;

void string_table_init(StringTable *table);
void string_table_clear(StringTable *table);
size_t string_table_memory(const StringTable *table);

/* The string's number, which is new if it equals the count before the call. */
uint32_t string_table_add(StringTable *table, Slice string);

/* The same, faster, if sixteen bytes can be read from the start of `string`. */
uint32_t string_table_add_padded(StringTable *table, Slice string);

static inline Slice string_table_get(const StringTable *table, uint32_t number)
{
    const size_t *offsets = BUFFER_ITEMS(&table->offsets, size_t) + number;
    return (Slice){table->text.data + offsets[0], offsets[1] - offsets[0]};
}

/* By length: the bytes of a slot that hold text. */
extern const StringSlot string_masks[STRING_INLINE_MAX + 2];

ALWAYS_INLINE StringSlot string_inline_key(Slice padded)
{
    size_t length = MIN(padded.length, STRING_INLINE_MAX + 1);
    StringSlot key;
    memcpy(&key, padded.data, sizeof key);
    key.head &= string_masks[length].head;
    key.tail &= string_masks[length].tail;
    key.tail |= (uint64_t)(length + 1) << STRING_LENGTH_SHIFT;
    return key;
}

ALWAYS_INLINE size_t string_home(const StringTable *table, StringSlot key)
{
    uint64_t mixed = key.head * table->seed.head + key.tail * table->seed.tail;
    return (size_t)((mixed ^ mixed >> STRING_LENGTH_SHIFT) * table->seed.head >> table->shift);
}

ALWAYS_INLINE bool string_slot_holds(StringSlot slot, StringSlot key)
{
    uint64_t key_bits = (UINT64_C(1) << STRING_NUMBER_SHIFT) - 1;
    return ((slot.head ^ key.head) | ((slot.tail ^ key.tail) & key_bits)) == 0;
}

/* A look-up in two steps, so that the cache misses of many can overlap. */
typedef struct {
    StringSlot key;
    const StringSlot *home;
} StringProbe;

/* Sixteen bytes can be read from the start of `padded`. The probe of a long string never hits. */
ALWAYS_INLINE StringProbe string_probe_start(const StringTable *table, Slice padded)
{
    StringSlot key = string_inline_key(padded);
    const StringSlot *home = BUFFER_ITEMS(&table->slots, StringSlot) + string_home(table, key);
    __builtin_prefetch(home);
    return (StringProbe){key, home};
}

/* Whether the string is in its home slot. The table has not grown since the probe started. */
ALWAYS_INLINE bool string_probe_finish(StringProbe probe, uint32_t *number)
{
    *number = (uint32_t)(probe.home->tail >> STRING_NUMBER_SHIFT);
    return string_slot_holds(*probe.home, probe.key);
}
