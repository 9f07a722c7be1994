/* Numbers the words that an aggregate meets, from 0 in order of first sight. A word keeps its
 * ordinal in every segment, so its counts can be kept in arrays. Ordinals of different tables are
 * unrelated, and a merge translates them by the words' text. */
#pragma once

#include "index/query/aggregate/terms/word_kinds.h"
#include "index/query/limits.h"
#include "index/query/support/context_internal.h"
#include "index/text/spellings.h"
#include "index/text/string_table.h"

typedef struct {
    StringTable table;
    Buffer kinds;        /* the WordKind of each word, as a uint8_t */
    Spellings spellings; /* of the words that are not ASCII once folded */
} TermOrdinals;

void term_ordinals_init(TermOrdinals *terms);

/* This is also safe for a zeroed table. */
void term_ordinals_clear(TermOrdinals *terms);

/* Returns the ordinal of a folded word, and adds the word if it is new. */
static inline uint32_t term_ordinals_add(TermOrdinals *terms, Slice text)
{
    uint32_t ordinal = string_table_add(&terms->table, text);
    if (ordinal == terms->kinds.length)
        BUFFER_PUSH(&terms->kinds, uint8_t, (uint8_t)word_kind(text));
    return ordinal;
}

static inline uint32_t term_ordinals_count(const TermOrdinals *terms)
{
    return terms->table.count;
}

static inline Slice term_ordinals_text(const TermOrdinals *terms, uint32_t ordinal)
{
    return string_table_get(&terms->table, ordinal);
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

/* Grows `array` with zeros until it has an item for each word, and returns its items. */
static inline void *term_ordinals_fit(const TermOrdinals *terms, Buffer *array, size_t item_size)
{
    size_t size = term_ordinals_count(terms) * item_size;
    if (array->length < size)
        buffer_append_zeros(array, size - array->length);
    return array->data;
}

/* Adds the words of `other`. Returns a new array of the ordinal that each of them has in `terms`,
 * or NULL after failing the evaluation if there are too many. */
uint32_t *term_ordinals_merge(TermOrdinals *terms, const TermOrdinals *other,
                              QueryContext *context);

/* Fails the evaluation and returns false if `count` distinct words or pairs are too many. */
static inline bool term_count_check(QueryContext *context, size_t count)
{
    if (count > LIMIT_COUNTED_TERMS)
        query_context_fail(context, ERROR_USAGE,
                           "these stories have more than %d different words to count; "
                           "narrow the range or the query",
                           LIMIT_COUNTED_TERMS);
    return count <= LIMIT_COUNTED_TERMS;
}
