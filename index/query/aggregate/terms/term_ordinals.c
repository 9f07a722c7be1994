#include "index/query/aggregate/terms/term_ordinals.h"

#include "index/query/limits.h"

void term_ordinals_init(TermOrdinals *terms)
{
    *terms = (TermOrdinals){0};
    string_table_init(&terms->table);
}

void term_ordinals_clear(TermOrdinals *terms)
{
    string_table_clear(&terms->table);
    buffer_clear(&terms->kinds);
}

uint32_t term_ordinals_add(TermOrdinals *terms, Slice text)
{
    uint32_t ordinal = string_table_add(&terms->table, text);
    if (ordinal == terms->kinds.length)
        BUFFER_PUSH(&terms->kinds, uint8_t, (uint8_t)word_kind(text));
    return ordinal;
}

void *term_ordinals_fit(const TermOrdinals *terms, Buffer *array, size_t item_size)
{
    size_t size = term_ordinals_count(terms) * item_size;
    if (array->length < size)
        buffer_append_zeros(array, size - array->length);
    return array->data;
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
    return g_steal_pointer(&ordinals);
}

bool term_count_check(QueryContext *context, size_t count)
{
    if (count > LIMIT_COUNTED_TERMS)
        query_context_fail(context, ERROR_USAGE,
                           "these stories have more than %d different words to count; "
                           "narrow the range or the query",
                           LIMIT_COUNTED_TERMS);
    return count <= LIMIT_COUNTED_TERMS;
}
