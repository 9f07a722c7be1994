#include "index/query/support/count_table.h"

#include "base/lanes.h"
#include "index/query/limits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOTS = 1 << 12,
    TAG_BITS = 8,
    TAG_MASK = (1 << TAG_BITS) - 1,
    /* A probe tests a group of slots at once, so it seldom needs a second step. */
    GROUP_SLOTS = 8,
    SLOTS_A_KEY_KEPT_MAX = 64,
    /* Memory is reserved for this many more entries, and bytes of text, at a time. */
    RESERVED_ENTRIES = 1024,
    RESERVED_TEXT_BYTES = 16 << 10,
    /* The slots and entries of this many keys are fetched together. */
    KEYS_AT_ONCE = 128,
    /* Looking up this many integers takes longer than a read from memory. */
    KEYS_AHEAD = 32,
    /* The slots of this many keys are still in the cache when the absent ones are added. */
    KEYS_ADDED_AT_ONCE = 1024,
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

/* Zeroing far more slots than were used would take longer than growing again. */
void count_table_empty(CountTable *table)
{
    if (table->mask / SLOTS_A_KEY_KEPT_MAX >= table->count) {
        count_table_clear(table);
        return;
    }
    memset(table->slots.data, 0, table->slots.length);
    table->count = 0;
    table->entries.length = table->text.length = 0;
}

ALWAYS_INLINE uint64_t hash_of(const CountTable *table, TableKey key)
{
    return key.is_text ? XXH3_64bits_withSeed(key.text.data, key.text.length, table->seed)
                       : XXH3_64bits_withSeed(&key.integer, sizeof key.integer, table->seed);
}

ALWAYS_INLINE uint32_t *first_group(const CountTable *table, uint64_t hash)
{
    return BUFFER_ITEMS(&table->slots, uint32_t) + ((hash >> TAG_BITS) * GROUP_SLOTS & table->mask);
}

ALWAYS_INLINE uint32_t *next_group(const CountTable *table, const uint32_t *group)
{
    uint32_t *slots = BUFFER_ITEMS(&table->slots, uint32_t);
    return slots + ((size_t)(group + GROUP_SLOTS - slots) & table->mask);
}

ALWAYS_INLINE Lanes ends_of_probe(Lanes slots, uint64_t hash)
{
    Lanes tags = simde_mm_and_si128(slots, simde_mm_set1_epi32(TAG_MASK));
    return lanes_or(simde_mm_cmpeq_epi32(tags, simde_mm_set1_epi32((int)(hash & TAG_MASK))),
                    simde_mm_cmpeq_epi32(slots, lanes_of(0)));
}

/* A bit for each slot of the group that is unused or has the hash's tag. */
ALWAYS_INLINE uint64_t probe_group(const uint32_t *group, uint64_t hash)
{
    Lanes both = simde_mm_packs_epi32(ends_of_probe(lanes_load(group), hash),
                                      ends_of_probe(lanes_load(group + GROUP_SLOTS / 2), hash));
    return lanes_mask(simde_mm_packs_epi16(both, lanes_of(0)));
}

/* It is COUNT_TABLE_ABSENT for an unused slot. */
ALWAYS_INLINE uint32_t number_in(uint32_t slot)
{
    return (slot >> TAG_BITS) - 1;
}

ALWAYS_INLINE bool has_key(const CountTable *table, uint32_t number, TableKey key)
{
    return key.is_text ? slice_equal(count_table_text(table, number), key.text)
                       : count_table_integer(table, number) == key.integer;
}

/* Returns the key's slot, or else the unused one in which it belongs. The table has slots. */
ALWAYS_INLINE uint32_t *find_slot(const CountTable *table, TableKey key, uint64_t hash)
{
    for (uint32_t *group = first_group(table, hash);; group = next_group(table, group)) {
        for (uint64_t ends = probe_group(group, hash); ends; ends &= ends - 1) {
            uint32_t *slot = group + __builtin_ctzll(ends);
            if (*slot == 0 || has_key(table, number_in(*slot), key))
                return slot;
        }
    }
}

ALWAYS_INLINE uint32_t find(const CountTable *table, TableKey key, uint64_t hash)
{
    return table->count > 0 ? number_in(*find_slot(table, key, hash)) : COUNT_TABLE_ABSENT;
}

ALWAYS_INLINE void place(CountTable *table, uint32_t number, uint64_t hash)
{
    for (uint32_t *group = first_group(table, hash);; group = next_group(table, group)) {
        for (uint64_t ends = probe_group(group, hash); ends; ends &= ends - 1) {
            uint32_t *slot = group + __builtin_ctzll(ends);
            if (*slot == 0) {
                *slot = (number + 1) << TAG_BITS | (hash & TAG_MASK);
                return;
            }
        }
    }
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
            __builtin_prefetch(first_group(table, hashes[i]));
        }
        for (uint32_t i = 0; i < count; i++)
            place(table, first + i, hashes[i]);
    }
}

void count_table_fail_full(QueryContext *context)
{
    query_context_fail(context, ERROR_USAGE,
                       "there are more than %d different words, pairs or n-grams to count; "
                       "narrow the range, the query or --where",
                       LIMIT_COUNTED_TERMS);
}

static bool make_room(CountTable *table, TableKey key, QueryContext *context)
{
    if (table->count == LIMIT_COUNTED_TERMS) {
        count_table_fail_full(context);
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

/* The number of the first entry that has the hash's tag, or COUNT_TABLE_ABSENT if there is none. */
ALWAYS_INLINE uint32_t guess_number(const CountTable *table, uint64_t hash)
{
    const uint32_t *group = first_group(table, hash);
    uint64_t ends = probe_group(group, hash);
    while (G_UNLIKELY(!ends)) {
        group = next_group(table, group);
        ends = probe_group(group, hash);
    }
    return number_in(group[__builtin_ctzll(ends)]);
}

/* The guessed entry, or the first if there is none. A branch would often be mispredicted. */
ALWAYS_INLINE uint32_t guessed_or_first(uint32_t guess)
{
    return guess & -(uint32_t)(guess != COUNT_TABLE_ABSENT);
}

/* Each key passes three steps, KEYS_AHEAD keys apart: its slots are fetched, then the entry that
 * they suggest, and then it is compared with that. The table is a copy, so that the compiler knows
 * that writing a number does not change it. */
VECTOR_CLONES static void find_integers(const CountTable table, const uint64_t *keys, size_t count,
                                        uint32_t *numbers)
{
    uint64_t hashes[KEYS_AHEAD];
    for (size_t next = 0; next < count + 2 * (size_t)KEYS_AHEAD; next++) {
        size_t probed = next - KEYS_AHEAD;
        size_t compared = probed - KEYS_AHEAD;
        uint64_t *hash = &hashes[next % KEYS_AHEAD];
        if (probed < count) {
            numbers[probed] = guess_number(&table, *hash);
            __builtin_prefetch(table.entries.data +
                               guessed_or_first(numbers[probed]) * table.entry_size);
        }
        if (next < count) {
            *hash = hash_of(&table, (TableKey){.integer = keys[next]});
            __builtin_prefetch(first_group(&table, *hash));
        }
        if (compared < count) {
            uint32_t guess = numbers[compared];
            TableKey key = {.integer = keys[compared]};
            if (G_UNLIKELY((guess != COUNT_TABLE_ABSENT) &
                           !has_key(&table, guessed_or_first(guess), key)))
                numbers[compared] = find(&table, key, hash_of(&table, key));
        }
    }
}

void count_table_find_integers(const CountTable *table, const uint64_t *keys, size_t count,
                               uint32_t *numbers)
{
    if (table->count > 0)
        find_integers(*table, keys, count, numbers);
    else
        memset(numbers, UINT8_MAX, count * sizeof *numbers);
}

bool count_table_add_integers(CountTable *table, const uint64_t *keys, size_t count,
                              uint32_t *numbers, QueryContext *context)
{
    for (size_t done = 0; done < count && !context->failure; done += KEYS_ADDED_AT_ONCE) {
        size_t batch = MIN(count - done, KEYS_ADDED_AT_ONCE);
        count_table_find_integers(table, keys + done, batch, numbers + done);
        size_t absent[KEYS_ADDED_AT_ONCE];
        size_t absent_count = 0;
        for (size_t i = done; i < done + batch; i++) {
            absent[absent_count] = i;
            absent_count += numbers[i] == COUNT_TABLE_ABSENT;
        }
        for (size_t i = 0; i < absent_count; i++) {
            TableKey key = {.integer = keys[absent[i]]};
            numbers[absent[i]] = add(table, key, hash_of(table, key), context);
        }
    }
    return !context->failure;
}

/* There are at most KEYS_AT_ONCE keys, and the table is not empty. Each loop fetches what the next
 * one reads. */
static void find_text_batch(const CountTable *table, const Slice *keys, size_t count,
                            uint32_t *numbers)
{
    uint64_t hashes[KEYS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(table, (TableKey){true, .text = keys[i]});
        __builtin_prefetch(first_group(table, hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = guessed_or_first(guess_number(table, hashes[i]));
        __builtin_prefetch(table->entries.data + numbers[i] * table->entry_size);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(count_table_text(table, numbers[i]).data);
    for (size_t i = 0; i < count; i++)
        numbers[i] = find(table, (TableKey){true, .text = keys[i]}, hashes[i]);
}

void count_table_find_texts(const CountTable *table, const Slice *keys, size_t count,
                            uint32_t *numbers)
{
    if (table->count == 0)
        memset(numbers, UINT8_MAX, count * sizeof *numbers);
    for (size_t done = 0; done < count && table->count > 0; done += KEYS_AT_ONCE)
        find_text_batch(table, keys + done, MIN(count - done, KEYS_AT_ONCE), numbers + done);
}
