/* The hash table of the aggregates, whose size decides how much memory a query needs. It numbers
 * keys from 0 in order of first sight, and keeps a value of a fixed size, zeroed at first, for
 * each. The keys of a table are either all texts or all integers.
 *
 *     slots:   | number + 1 (24 bits) | 8 bits of the hash |   0 if unused
 *     entries: | the integer, or where the text ends (64 bits) | value |
 *
 * Only the slots have room to spare, so a key costs 5 to 11 bytes more than its entry and its text.
 * A table asks the resource tracker before it grows. Threads may share one that none adds to. */
#pragma once

#include "index/query/support/context_internal.h"

#define COUNT_TABLE_ABSENT UINT32_MAX

typedef struct {
    size_t entry_size;
    uint64_t seed; /* random, so that input cannot be crafted to collide */
    uint32_t count;
    uint32_t reserved_count; /* how many entries `reservation` covers */
    size_t reserved_text;    /* how many bytes of text it covers */
    size_t mask;             /* the number of slots minus 1; 0 until the first key is added */
    Buffer slots;
    Buffer entries;
    Buffer text;
    Reservation reservation;
} CountTable;

/* A value is aligned to 8 bytes if its size is a multiple of 8, and to 4 if it is one of 4. */
void count_table_init(CountTable *table, size_t value_size);

/* Frees the table's memory, and leaves it empty and ready for use. It is safe for a zeroed table.
 */
void count_table_clear(CountTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CountTable, count_table_clear)

/* Drops all keys, and keeps the memory for as many others. */
void count_table_empty(CountTable *table);

/* These return the key's number, and add the key if it is new. If it cannot be added, for lack of
 * memory or past LIMIT_COUNTED_TERMS, they fail the evaluation and return COUNT_TABLE_ABSENT. */
uint32_t count_table_add_text(CountTable *table, Slice key, QueryContext *context);
uint32_t count_table_add_integer(CountTable *table, uint64_t key, QueryContext *context);

/* These return the key's number, or COUNT_TABLE_ABSENT. */
uint32_t count_table_find_text(const CountTable *table, Slice key);
uint32_t count_table_find_integer(const CountTable *table, uint64_t key);

/* These work on many keys, and write each one's number. They are several times as fast for a large
 * table, as they wait for the memory of many keys at once. The first returns false if it fails. */
bool count_table_add_integers(CountTable *table, const uint64_t *keys, size_t count,
                              uint32_t *numbers, QueryContext *context);
void count_table_find_integers(const CountTable *table, const uint64_t *keys, size_t count,
                               uint32_t *numbers);
void count_table_find_texts(const CountTable *table, const Slice *keys, size_t count,
                            uint32_t *numbers);

/* Fails the evaluation as a table does past LIMIT_COUNTED_TERMS. */
void count_table_fail_full(QueryContext *context);

/* The pointer is valid until the next key is added. */
static inline void *count_table_value(const CountTable *table, uint32_t number)
{
    return table->entries.data + number * table->entry_size + sizeof(uint64_t);
}

static inline uint64_t count_table_integer(const CountTable *table, uint32_t number)
{
    uint64_t key = 0;
    memcpy(&key, table->entries.data + number * table->entry_size, sizeof key);
    return key;
}

static inline Slice count_table_text(const CountTable *table, uint32_t number)
{
    size_t begin = number > 0 ? count_table_integer(table, number - 1) : 0;
    return (Slice){table->text.data + begin, count_table_integer(table, number) - begin};
}
