#include "index/query/aggregate/terms/term_ordinals.h"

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

uint32_t term_ordinals_add(TermOrdinals *terms, Slice text, QueryContext *context)
{
    uint32_t ordinal = count_table_add_text(&terms->table, text, context);
    if (ordinal == terms->kinds.length) {
        BUFFER_PUSH(&terms->kinds, uint8_t, (uint8_t)word_kind(text));
        query_context_reserve(context, &terms->kinds_reservation, terms->kinds.capacity);
    }
    return ordinal;
}

uint32_t *term_ordinals_merge(TermOrdinals *terms, const TermOrdinals *other, QueryContext *context)
{
    /* The extra element keeps the result for an empty table from being NULL. */
    g_autofree uint32_t *ordinals = g_new(uint32_t, term_ordinals_count(other) + 1);
    for (uint32_t i = 0; i < term_ordinals_count(other); i++) {
        ordinals[i] = term_ordinals_add(terms, term_ordinals_text(other, i), context);
        if (ordinals[i] == COUNT_TABLE_ABSENT)
            return NULL;
    }
    spellings_merge(&terms->spellings, &other->spellings, ordinals, context);
    return g_steal_pointer(&ordinals);
}
