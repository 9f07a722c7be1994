#include "index/text/string_table.h"

#include "base/vector.h"
#include "index/text/scanner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 12,
    SLOTS_A_STRING = 2,
    GROWTH = 4,
    STRING_INLINE_MAX = 12,
    STRING_LENGTH_SHIFT = 32,
    STRING_NUMBER_SHIFT = 40,
    LONG_STRING = 255,
    PIECES_AT_ONCE = 256,
};

#define KEY_BITS ((UINT64_C(1) << STRING_NUMBER_SHIFT) - 1)
#define LOW_BYTES(count) ((UINT64_C(1) << (CHAR_BIT * (count))) - 1)

/* Indexed by a string's length, these mask the bytes of a slot that hold its text. */
static const StringSlot string_masks[STRING_INLINE_MAX + 2] = {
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

/* Returns the key of a short string. Sixteen bytes must be readable from its start. A long string
 * gets a key that matches no slot. */
ALWAYS_INLINE StringSlot inline_key(Slice padded)
{
    size_t length = MIN(padded.length, STRING_INLINE_MAX + 1);
    StringSlot key;
    memcpy(&key, padded.data, sizeof key);
    key.head &= string_masks[length].head;
    key.tail &= string_masks[length].tail;
    key.tail |= (uint64_t)(length + 1) << STRING_LENGTH_SHIFT;
    return key;
}

ALWAYS_INLINE StringSlot key_of(const StringTable *table, Slice padded)
{
    if (padded.length > STRING_INLINE_MAX)
        return (StringSlot){XXH3_64bits_withSeed(padded.data, padded.length, table->seed.head),
                            (uint64_t)LONG_STRING << STRING_LENGTH_SHIFT};
    return inline_key(padded);
}

ALWAYS_INLINE size_t string_home(const StringTable *table, StringSlot key)
{
    uint64_t mixed = key.head * table->seed.head + key.tail * table->seed.tail;
    return (size_t)((mixed ^ mixed >> STRING_LENGTH_SHIFT) * table->seed.head >> table->shift);
}

ALWAYS_INLINE bool slot_holds(StringSlot slot, StringSlot key)
{
    return ((slot.head ^ key.head) | ((slot.tail ^ key.tail) & KEY_BITS)) == 0;
}

static void place(StringTable *table, StringSlot key, uint32_t number)
{
    StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    size_t at = string_home(table, key);
    while (slots[at].tail)
        at = (at + 1) & table->mask;
    slots[at] = (StringSlot){key.head, key.tail | (uint64_t)number << STRING_NUMBER_SHIFT};
}

/* Strings are reinserted in their original order. Common strings tend to come first, and so get
 * their home slots. */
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

ALWAYS_INLINE uint32_t find(const StringTable *table, Slice string, StringSlot key)
{
    const StringSlot *slots = BUFFER_ITEMS(&table->slots, StringSlot);
    for (size_t at = string_home(table, key); slots[at].tail; at = (at + 1) & table->mask) {
        uint32_t number = (uint32_t)(slots[at].tail >> STRING_NUMBER_SHIFT);
        if (slot_holds(slots[at], key) && (string.length <= STRING_INLINE_MAX ||
                                           slice_equal(string_table_get(table, number), string)))
            return number;
    }
    return STRING_ABSENT;
}

ALWAYS_INLINE uint32_t add(StringTable *table, Slice string, StringSlot key)
{
    uint32_t found = find(table, string, key);
    if (found != STRING_ABSENT)
        return found;
    buffer_append(&table->text, string.data, string.length);
    BUFFER_PUSH(&table->offsets, size_t, table->text.length);
    place(table, key, table->count++);
    if ((size_t)table->count * SLOTS_A_STRING > table->mask)
        resize(table, (table->mask + 1) * GROWTH);
    return table->count - 1;
}

ALWAYS_INLINE StringSlot key_of_unpadded(const StringTable *table, Slice string)
{
    char padded[sizeof(StringSlot)] = {0};
    if (string.length && string.length <= STRING_INLINE_MAX)
        memcpy(padded, string.data, string.length);
    Slice readable = string.length <= STRING_INLINE_MAX ? (Slice){padded, string.length} : string;
    return key_of(table, readable);
}

uint32_t string_table_add(StringTable *table, Slice string)
{
    return add(table, string, key_of_unpadded(table, string));
}

uint32_t string_table_find(const StringTable *table, Slice string)
{
    return find(table, string, key_of_unpadded(table, string));
}

/* Some of a scanner's pieces, at most PIECES_AT_ONCE. */
typedef struct {
    const char *text;
    const uint32_t *starts;
    size_t count;
} Pieces;

/* Looks up the pieces that are in their home slots. It uses two loops without branches, so that the
 * cache misses overlap. Writes the indexes of the other pieces to `missed`, and returns their
 * number. */
VECTOR_CLONES static size_t find_at_home(const StringTable *table, Pieces pieces,
                                         uint32_t *restrict numbers, uint32_t *restrict missed)
{
    StringSlot keys[PIECES_AT_ONCE];
    const StringSlot *homes[PIECES_AT_ONCE];
    for (size_t i = 0; i < pieces.count; i++) {
        keys[i] = inline_key(scanner_piece(pieces.text, pieces.starts, i));
        homes[i] = BUFFER_ITEMS(&table->slots, StringSlot) + string_home(table, keys[i]);
        __builtin_prefetch(homes[i]);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < pieces.count; i++) {
        numbers[i] = (uint32_t)(homes[i]->tail >> STRING_NUMBER_SHIFT);
        missed[count] = i;
        count += !slot_holds(*homes[i], keys[i]);
    }
    return count;
}

VECTOR_CLONES void string_table_add_pieces(StringTable *table, const char *text,
                                           const uint32_t *starts, size_t count, uint32_t *numbers)
{
    for (size_t done = 0; done < count; done += PIECES_AT_ONCE) {
        Pieces pieces = {text, starts + done, MIN(count - done, PIECES_AT_ONCE)};
        uint32_t missed[PIECES_AT_ONCE];
        size_t missed_count = find_at_home(table, pieces, numbers + done, missed);
        StringSlot keys[PIECES_AT_ONCE];
        for (size_t i = 0; i < missed_count; i++) {
            keys[i] = key_of(table, scanner_piece(text, pieces.starts, missed[i]));
            __builtin_prefetch(BUFFER_ITEMS(&table->slots, StringSlot) +
                               string_home(table, keys[i]));
        }
        for (size_t i = 0; i < missed_count; i++)
            numbers[done + missed[i]] =
                add(table, scanner_piece(text, pieces.starts, missed[i]), keys[i]);
    }
}
