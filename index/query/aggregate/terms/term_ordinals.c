#include "index/query/aggregate/terms/term_ordinals.h"

void term_ordinals_init(TermOrdinals *terms)
{
    *terms = (TermOrdinals){0};
    string_table_init(&terms->table);
    spellings_init(&terms->spellings);
}

void term_ordinals_clear(TermOrdinals *terms)
{
    string_table_clear(&terms->table);
    buffer_clear(&terms->kinds);
    spellings_clear(&terms->spellings);
}

uint32_t *term_ordinals_merge(TermOrdinals *terms, const TermOrdinals *other, QueryContext *context)
{
    /* The extra element keeps the result for an empty table from being NULL. */
    g_autofree uint32_t *ordinals = g_new(uint32_t, term_ordinals_count(other) + 1);
    for (uint32_t i = 0; i < term_ordinals_count(other); i++) {
        ordinals[i] = term_ordinals_add(terms, term_ordinals_text(other, i));
        if (!term_count_check(context, term_ordinals_count(terms)))
            return NULL;
    }
    spellings_merge(&terms->spellings, &other->spellings, ordinals);
    return g_steal_pointer(&ordinals);
}
