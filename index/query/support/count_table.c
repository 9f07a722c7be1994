#include "index/query/support/count_table.h"

#include "base/vector.h"
#include "index/query/limits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 12,
    TAG_BITS = 8,
    TAG_MASK = (1 << TAG_BITS) - 1,
    /* Memory is reserved for this many more entries, and bytes of text, at a time. */
    RESERVED_ENTRIES = 1024,
    RESERVED_TEXT_BYTES = 16 << 10,
    /* The slots and entries of this many keys are fetched together. */
    KEYS_AT_ONCE = 128,
};

G_STATIC_ASSERT(LIMIT_COUNTED_TERMS < UINT32_MAX >> TAG_BITS);

typedef struct {
    bool is_text;
    Slice text;
    uint64_t integer;
} TableKey;

void count_table_init(CountTable *table, size_t value_size)
{
    *table = (CountTable){.entry_size = sizeof(uint64_t) + value_size, .seed = g_random_int()};
}

void count_table_clear(CountTable *table)
{
    buffer_clear(&table->slots);
    buffer_clear(&table->entries);
    buffer_clear(&table->text);
    reservation_clear(&table->reservation);
    *table = (CountTable){.entry_size = table->entry_size, .seed = table->seed};
}

ALWAYS_INLINE uint64_t hash_of(const CountTable *table, TableKey key)
{
    return key.is_text ? XXH3_64bits_withSeed(key.text.data, key.text.length, table->seed)
                       : XXH3_64bits_withSeed(&key.integer, sizeof key.integer, table->seed);
}

ALWAYS_INLINE uint32_t find(const CountTable *table, TableKey key, uint64_t hash)
{
    if (table->count == 0)
        return COUNT_TABLE_ABSENT;
    const uint32_t *slots = BUFFER_ITEMS(&table->slots, uint32_t);
    for (size_t at = hash >> TAG_BITS & table->mask; slots[at]; at = (at + 1) & table->mask) {
        uint32_t number = (slots[at] >> TAG_BITS) - 1;
        if (((slots[at] ^ hash) & TAG_MASK) == 0 &&
            (key.is_text ? slice_equal(count_table_text(table, number), key.text)
                         : count_table_integer(table, number) == key.integer))
            return number;
    }
    return COUNT_TABLE_ABSENT;
}

static void place(CountTable *table, uint32_t number, uint64_t hash)
{
    uint32_t *slots = BUFFER_ITEMS(&table->slots, uint32_t);
    size_t at = hash >> TAG_BITS & table->mask;
    while (slots[at])
        at = (at + 1) & table->mask;
    slots[at] = (number + 1) << TAG_BITS | (hash & TAG_MASK);
}

/* At most three quarters of the slots are in use. */
static size_t slots_for(size_t count)
{
    size_t slots = FIRST_SLOTS;
    while (4 * count > 3 * slots)
        slots *= 2;
    return slots;
}

/* The slots are made from the entries, so the old ones are freed first. */
static void rebuild_slots(CountTable *table, size_t slots, bool is_text)
{
    buffer_clear(&table->slots);
    buffer_append_zeros(&table->slots, slots * sizeof(uint32_t));
    table->mask = slots - 1;
    for (uint32_t first = 0; first < table->count; first += KEYS_AT_ONCE) {
        uint64_t hashes[KEYS_AT_ONCE];
        uint32_t count = MIN(table->count - first, KEYS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++) {
            TableKey key = is_text ? (TableKey){true, .text = count_table_text(table, first + i)}
                                   : (TableKey){.integer = count_table_integer(table, first + i)};
            hashes[i] = hash_of(table, key);
            __builtin_prefetch(BUFFER_ITEMS(&table->slots, uint32_t) +
                               (hashes[i] >> TAG_BITS & table->mask));
        }
        for (uint32_t i = 0; i < count; i++)
            place(table, first + i, hashes[i]);
    }
}

static bool make_room(CountTable *table, TableKey key, QueryContext *context)
{
    if (table->count == LIMIT_COUNTED_TERMS) {
        query_context_fail(context, ERROR_USAGE,
                           "there are more than %d different words, pairs or n-grams to count; "
                           "narrow the range, the query or --where",
                           LIMIT_COUNTED_TERMS);
        return false;
    }
    uint32_t count = MIN(table->count + RESERVED_ENTRIES, LIMIT_COUNTED_TERMS);
    size_t text = key.is_text ? table->text.length + key.text.length + RESERVED_TEXT_BYTES : 0;
    size_t slots = slots_for(count);
    if (!query_context_reserve(context, &table->reservation,
                               slots * sizeof(uint32_t) +
                                   buffer_footprint(count * table->entry_size) +
                                   buffer_footprint(text)))
        return false;
    table->reserved_count = count;
    table->reserved_text = text;
    if (slots > table->mask + 1)
        rebuild_slots(table, slots, key.is_text);
    return true;
}

ALWAYS_INLINE uint32_t add(CountTable *table, TableKey key, uint64_t hash, QueryContext *context)
{
    uint32_t found = find(table, key, hash);
    if (found != COUNT_TABLE_ABSENT)
        return found;
    bool has_room = table->count < table->reserved_count &&
                    table->text.length + key.text.length <= table->reserved_text;
    if (!has_room && !make_room(table, key, context))
        return COUNT_TABLE_ABSENT;
    if (key.is_text)
        buffer_append(&table->text, key.text.data, key.text.length);
    uint64_t head = key.is_text ? table->text.length : key.integer;
    memcpy(buffer_append_zeros(&table->entries, table->entry_size), &head, sizeof head);
    place(table, table->count, hash);
    return table->count++;
}

uint32_t count_table_add_text(CountTable *table, Slice key, QueryContext *context)
{
    TableKey added = {true, .text = key};
    return add(table, added, hash_of(table, added), context);
}

uint32_t count_table_add_integer(CountTable *table, uint64_t key, QueryContext *context)
{
    TableKey added = {.integer = key};
    return add(table, added, hash_of(table, added), context);
}

uint32_t count_table_find_text(const CountTable *table, Slice key)
{
    TableKey sought = {true, .text = key};
    return find(table, sought, hash_of(table, sought));
}

uint32_t count_table_find_integer(const CountTable *table, uint64_t key)
{
    TableKey sought = {.integer = key};
    return find(table, sought, hash_of(table, sought));
}

/* Sets each number to that of the first entry that has its hash's tag, or to COUNT_TABLE_ABSENT if
 * there is none. Both the slots and those entries are fetched for all hashes together. */
static void guess_numbers(const CountTable *table, const uint64_t *hashes, size_t count,
                          uint32_t *numbers)
{
    const uint32_t *slots = BUFFER_ITEMS(&table->slots, uint32_t);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[hashes[i] >> TAG_BITS & table->mask]);
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] >> TAG_BITS & table->mask;
        while (slots[at] && ((slots[at] ^ hashes[i]) & TAG_MASK) != 0)
            at = (at + 1) & table->mask;
        numbers[i] = (slots[at] >> TAG_BITS) - 1;
        __builtin_prefetch(table->entries.data + (slots[at] ? numbers[i] : 0) * table->entry_size);
    }
}

/* There are at most KEYS_AT_ONCE keys. */
static void find_integer_batch(const CountTable *table, const uint64_t *keys, size_t count,
                               uint64_t *hashes, uint32_t *numbers)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of(table, (TableKey){.integer = keys[i]});
    if (table->count == 0) {
        memset(numbers, UINT8_MAX, count * sizeof *numbers);
        return;
    }
    guess_numbers(table, hashes, count, numbers);
    for (size_t i = 0; i < count; i++) {
        bool is_guessed = numbers[i] != COUNT_TABLE_ABSENT;
        if (G_UNLIKELY(is_guessed &
                       (count_table_integer(table, numbers[i] & -(uint32_t)is_guessed) != keys[i])))
            numbers[i] = find(table, (TableKey){.integer = keys[i]}, hashes[i]);
    }
}

bool count_table_add_integers(CountTable *table, const uint64_t *keys, size_t count,
                              uint32_t *numbers, QueryContext *context)
{
    for (size_t done = 0; done < count && !context->failure; done += KEYS_AT_ONCE) {
        uint64_t hashes[KEYS_AT_ONCE];
        size_t batch = MIN(count - done, KEYS_AT_ONCE);
        find_integer_batch(table, keys + done, batch, hashes, numbers + done);
        for (size_t i = done; i < done + batch; i++)
            if (numbers[i] == COUNT_TABLE_ABSENT)
                numbers[i] = add(table, (TableKey){.integer = keys[i]}, hashes[i - done], context);
    }
    return !context->failure;
}

void count_table_find_integers(const CountTable *table, const uint64_t *keys, size_t count,
                               uint32_t *numbers)
{
    uint64_t hashes[KEYS_AT_ONCE];
    for (size_t done = 0; done < count; done += KEYS_AT_ONCE)
        find_integer_batch(table, keys + done, MIN(count - done, KEYS_AT_ONCE), hashes,
                           numbers + done);
}

/* There are at most KEYS_AT_ONCE keys. */
static void find_text_batch(const CountTable *table, const Slice *keys, size_t count,
                            uint32_t *numbers)
{
    uint64_t hashes[KEYS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of(table, (TableKey){true, .text = keys[i]});
    if (table->count > 0)
        guess_numbers(table, hashes, count, numbers);
    for (size_t i = 0; i < count && table->count > 0; i++)
        if (numbers[i] != COUNT_TABLE_ABSENT)
            __builtin_prefetch(count_table_text(table, numbers[i]).data);
    for (size_t i = 0; i < count; i++)
        numbers[i] = find(table, (TableKey){true, .text = keys[i]}, hashes[i]);
}

void count_table_find_texts(const CountTable *table, const Slice *keys, size_t count,
                            uint32_t *numbers)
{
    for (size_t done = 0; done < count; done += KEYS_AT_ONCE)
        find_text_batch(table, keys + done, MIN(count - done, KEYS_AT_ONCE), numbers + done);
}

void count_table_retain(CountTable *table, bool (*test)(const void *value))
{
    if (table->count == 0)
        return;
    size_t size = table->entry_size;
    uint32_t kept = 0;
    for (uint32_t number = 0; number < table->count; number++)
        if (test(count_table_value(table, number)))
            memmove(table->entries.data + kept++ * size, table->entries.data + number * size, size);
    table->count = table->reserved_count = kept;
    table->entries.length = kept * size;
    rebuild_slots(table, slots_for(kept), false);
}
