/* A hash table of words and phrases. The built-in vocabularies and users' lexicons both use it. It
 * keeps only hashes of the terms, and is probed linearly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a word or phrase is read. names.c has the rules for the kinds that may be names. */
typedef enum {
    TERM_ABSENT,      /* not an entry, though it may be part of a phrase */
    TERM_NAME,        /* Boeing */
    TERM_LIKELY_NAME, /* Shell */
    TERM_NAME_PART,   /* Liberty */
    TERM_WORD,
    TERM_NEVER_NAME, /* Ebola */
    TERM_MINOR,      /* a word that Title Case may leave in lower case */
    TERM_NEGATOR,
    TERM_MONTH,
    TERM_CURRENCY,
    TERM_PERCENT,
    TERM_SCALE, /* TERM_SCALE + n multiplies the figure before it by 10 to the nth */
} TermKind;

typedef enum {
    TERM_STARTS_PHRASE = 1 << 0,    /* a longer entry begins with it */
    TERM_CONTINUES_PHRASE = 1 << 1, /* it is the second piece of some entry */
    TERM_HAS_TONE = 1 << 2,         /* it is good or bad, or is a quantity or a direction */
} TermTraits;

typedef struct {
    uint32_t check; /* 0 in an empty slot */
    union {
        uint16_t row; /* in a built-in vocabulary: its embedding */
        int16_t z;    /* in a lexicon: what it adds to its sentence */
    };
    uint8_t kind : 5;   /* TermKind */
    uint8_t traits : 3; /* TermTraits */
    int8_t evidence;    /* for a supported language or, below zero, against it */
} TermEntry;

typedef struct {
    const TermEntry *slots; /* some are always empty */
    uint32_t slot_count;
} TermTable;

/* The hash of a phrase, from that of all but its last piece and that of the last. */
static inline uint64_t term_hash_extend(uint64_t phrase, uint64_t piece)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return phrase * golden_ratio + piece;
}

static inline uint32_t term_check(uint64_t hash)
{
    return (uint32_t)hash | 1;
}

/* The slot that holds the term, or the empty one in which it belongs. */
static inline size_t term_table_slot(TermTable table, uint64_t hash)
{
    size_t slot = (size_t)((hash >> 32) * table.slot_count >> 32);
    while (table.slots[slot].check != 0 && table.slots[slot].check != term_check(hash))
        slot = slot + 1 == table.slot_count ? 0 : slot + 1;
    return slot;
}

/* All zeros if the table does not have the term. */
static inline TermEntry term_table_find(TermTable table, uint64_t hash)
{
    return table.slots[term_table_slot(table, hash)];
}
