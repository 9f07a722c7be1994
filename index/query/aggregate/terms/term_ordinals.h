/* Numbers the words that an aggregate meets, from 0 in order of first sight, and keeps the
 * aggregate's counts for each. A word keeps its ordinal in every segment. Ordinals of different
 * tables are unrelated, and a merge translates them by the words' text. */
#pragma once

#include "index/query/aggregate/terms/spellings.h"
#include "index/query/aggregate/terms/word_kinds.h"
#include "index/query/support/count_table.h"

typedef struct {
    CountTable table; /* from a word to its counts */
    Buffer kinds;     /* the WordKind of each word, as a uint8_t */
    Reservation kinds_reservation;
    Spellings spellings; /* of the words that are not ASCII once folded */
} TermOrdinals;

/* Each word gets `counts_size` zeroed bytes, which term_ordinals_counts returns. */
void term_ordinals_init(TermOrdinals *terms, size_t counts_size);

/* This is also safe for a zeroed table. */
void term_ordinals_clear(TermOrdinals *terms);

/* Returns the ordinal of a folded word, and adds the word if it is new. If there is no room for it,
 * this fails the evaluation and returns COUNT_TABLE_ABSENT. */
uint32_t term_ordinals_add(TermOrdinals *terms, Slice text, QueryContext *context);

static inline uint32_t term_ordinals_count(const TermOrdinals *terms)
{
    return terms->table.count;
}

static inline Slice term_ordinals_text(const TermOrdinals *terms, uint32_t ordinal)
{
    return count_table_text(&terms->table, ordinal);
}

/* The word as it is shown to people: in its commonest spelling, in lower case. */
static inline Slice term_ordinals_shown(const TermOrdinals *terms, uint32_t ordinal)
{
    Slice spelling = spellings_commonest(&terms->spellings, ordinal);
    return spelling.length ? spelling : term_ordinals_text(terms, ordinal);
}

static inline WordKind term_ordinals_kind(const TermOrdinals *terms, uint32_t ordinal)
{
    return (WordKind)BUFFER_ITEMS(&terms->kinds, uint8_t)[ordinal];
}

static inline void *term_ordinals_counts(const TermOrdinals *terms, uint32_t ordinal)
{
    return count_table_value(&terms->table, ordinal);
}

/* Adds the words of `other`, without their counts. Returns a new array of the ordinal that each of
 * them has in `terms`, or NULL after failing the evaluation if there is no room for them. */
uint32_t *term_ordinals_merge(TermOrdinals *terms, const TermOrdinals *other,
                              QueryContext *context);
