#include "index/query/aggregate/terms/term_ordinals.h"

enum {
    MERGED_AT_ONCE = 128
};

void term_ordinals_init(TermOrdinals *terms, size_t counts_size)
{
    *terms = (TermOrdinals){0};
    spellings_init(&terms->spellings);
    count_table_init(&terms->table, counts_size);
}

void term_ordinals_clear(TermOrdinals *terms)
{
    count_table_clear(&terms->table);
    buffer_clear(&terms->kinds);
    spellings_clear(&terms->spellings);
    reservation_clear(&terms->kinds_reservation);
}

/* Gives the word that has just been added its kind. */
static void add_kind(TermOrdinals *terms, WordKind kind, QueryContext *context)
{
    BUFFER_PUSH(&terms->kinds, uint8_t, (uint8_t)kind);
    query_context_reserve(context, &terms->kinds_reservation, terms->kinds.capacity);
}

uint32_t term_ordinals_add(TermOrdinals *terms, Slice text, QueryContext *context)
{
    uint32_t ordinal = count_table_add_text(&terms->table, text, context);
    if (ordinal == terms->kinds.length)
        add_kind(terms, word_kind(text), context);
    return ordinal;
}

/* Writes the ordinals of up to MERGED_AT_ONCE words of `other`, from `first` on. */
static bool merge_some(TermOrdinals *terms, const TermOrdinals *other, uint32_t first,
                       uint32_t *ordinals, QueryContext *context)
{
    Slice texts[MERGED_AT_ONCE] = {0};
    uint32_t count = MIN(term_ordinals_count(other) - first, MERGED_AT_ONCE);
    for (uint32_t i = 0; i < count; i++)
        texts[i] = term_ordinals_text(other, first + i);
    count_table_find_texts(&terms->table, texts, count, ordinals);
    for (uint32_t i = 0; i < count; i++) {
        if (ordinals[i] != COUNT_TABLE_ABSENT)
            continue;
        ordinals[i] = count_table_add_text(&terms->table, texts[i], context);
        if (ordinals[i] == COUNT_TABLE_ABSENT)
            return false;
        add_kind(terms, term_ordinals_kind(other, first + i), context);
    }
    return true;
}

uint32_t *term_ordinals_merge(TermOrdinals *terms, const TermOrdinals *other, QueryContext *context)
{
    /* The extra element keeps the result for an empty table from being NULL. */
    g_autofree uint32_t *ordinals = g_new(uint32_t, term_ordinals_count(other) + 1);
    for (uint32_t first = 0; first < term_ordinals_count(other); first += MERGED_AT_ONCE)
        if (!merge_some(terms, other, first, ordinals + first, context))
            return NULL;
    spellings_merge(&terms->spellings, &other->spellings, ordinals, context);
    return g_steal_pointer(&ordinals);
}
