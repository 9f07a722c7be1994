#include "index/text/string_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 12,
    SLOTS_A_STRING = 3,
    GROWTH = 4,
    LONG_STRING = 255
};

#define LOW_BYTES(count) ((UINT64_C(1) << (CHAR_BIT * (count))) - 1)

const StringSlot string_masks[STRING_INLINE_MAX + 2] = {
    {0, 0},
    {LOW_BYTES(1), 0},
    {LOW_BYTES(2), 0},
    {LOW_BYTES(3), 0},
    {LOW_BYTES(4), 0},
    {LOW_BYTES(5), 0},
    {LOW_BYTES(6), 0},
    {LOW_BYTES(7), 0},
    {UINT64_MAX, 0},
    {UINT64_MAX, LOW_BYTES(1)},
    {UINT64_MAX, LOW_BYTES(2)},
    {UINT64_MAX, LOW_BYTES(3)},
    {UINT64_MAX, LOW_BYTES(4)},
    {0, 0},
};

static uint64_t random_word(void)
{
    uint32_t halves[] = {g_random_int(), g_random_int()};
    return XXH3_64bits(halves, sizeof halves) | 1;
}

/* Sixteen bytes can be read from the start of `string`. */
static StringSlot key_of(const StringTable *table, Slice string)
{
    if (string.length > STRING_INLINE_MAX)
        return (StringSlot){XXH3_64bits_withSeed(string.data, string.length, table->seed.head),
                            (uint64_t)LONG_STRING << STRING_LENGTH_SHIFT};
    return string_inline_key(string);
}

static void place(StringTable *table, StringSlot key, uint32_t number)
{
    StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    size_t at = string_home(table, key);
    while (slots[at].tail)
        at = (at + 1) & table->mask;
    slots[at] = (StringSlot){key.head, key.tail | (uint64_t)number << STRING_NUMBER_SHIFT};
}

/* Placing strings in order of first sight gives the common ones their home slots. */
static void resize(StringTable *table, size_t slot_count)
{
    buffer_clear(&table->slots);
    buffer_append_zeros(&table->slots, slot_count * sizeof(StringSlot));
    table->mask = slot_count - 1;
    table->shift = (unsigned)__builtin_clzll(table->mask);
    for (uint32_t number = 0; number < table->count; number++) {
        place(table, key_of(table, string_table_get(table, number)), number);
    }
}

void string_table_init(StringTable *table)
{
    *table = (StringTable){.seed = {random_word(), random_word()}};
    BUFFER_PUSH(&table->offsets, size_t, 0);
    resize(table, FIRST_SLOTS);
}

void string_table_clear(StringTable *table)
{
    buffer_clear(&table->slots);
    buffer_clear(&table->text);
    buffer_clear(&table->offsets);
}

size_t string_table_memory(const StringTable *table)
{
    return table->slots.length + table->text.length + table->offsets.length;
}

uint32_t string_table_add_padded(StringTable *table, Slice string)
{
    const StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    StringSlot key = key_of(table, string);
    for (size_t at = string_home(table, key); slots[at].tail; at = (at + 1) & table->mask) {
        uint32_t number = (uint32_t)(slots[at].tail >> STRING_NUMBER_SHIFT);
        if (string_slot_holds(slots[at], key) &&
            (string.length <= STRING_INLINE_MAX ||
             slice_equal(string_table_get(table, number), string)))
            return number;
    }
    buffer_append(&table->text, string.data, string.length);
    BUFFER_PUSH(&table->offsets, size_t, table->text.length);
    place(table, key, table->count++);
    if ((size_t)table->count * SLOTS_A_STRING > table->mask)
        resize(table, (table->mask + 1) * GROWTH);
    return table->count - 1;
}

uint32_t string_table_add(StringTable *table, Slice string)
{
    if (string.length > STRING_INLINE_MAX)
        return string_table_add_padded(table, string);
    char padded[sizeof(StringSlot)] = {0};
    if (string.length)
        memcpy(padded, string.data, string.length);
    return string_table_add_padded(table, (Slice){padded, string.length});
}
