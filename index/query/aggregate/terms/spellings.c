#include "index/query/aggregate/terms/spellings.h"

typedef struct {
    uint64_t uses;
    uint32_t term;
} SpellingTally;

void spellings_init(Spellings *spellings)
{
    *spellings = (Spellings){0};
    count_table_init(&spellings->table, sizeof(SpellingTally));
}

void spellings_clear(Spellings *spellings)
{
    count_table_clear(&spellings->table);
    buffer_clear(&spellings->commonest);
    reservation_clear(&spellings->reservation);
}

static SpellingTally *tally_of(const Spellings *spellings, uint32_t number)
{
    return count_table_value(&spellings->table, number);
}

uint32_t spellings_add(Spellings *spellings, uint32_t term, Slice text, QueryContext *context)
{
    uint32_t next = spellings->table.count;
    uint32_t number = count_table_add_text(&spellings->table, text, context);
    if (number != next)
        return number;
    tally_of(spellings, number)->term = term;
    size_t size = MAX((term + (size_t)1) * sizeof(uint32_t), spellings->commonest.length);
    return query_context_fill_zeros(context, &spellings->reservation, &spellings->commonest, size)
               ? number
               : COUNT_TABLE_ABSENT;
}

/* Of two spellings that are equally common, the first in byte order counts as the commoner. */
static bool is_commoner(const Spellings *spellings, uint32_t number, uint32_t other)
{
    if (tally_of(spellings, number)->uses != tally_of(spellings, other)->uses)
        return tally_of(spellings, number)->uses > tally_of(spellings, other)->uses;
    return slice_compare(count_table_text(&spellings->table, number),
                         count_table_text(&spellings->table, other)) < 0;
}

void spellings_count(Spellings *spellings, uint32_t number, uint64_t uses)
{
    SpellingTally *tally = tally_of(spellings, number);
    tally->uses += uses;
    uint32_t *commonest = &BUFFER_ITEMS(&spellings->commonest, uint32_t)[tally->term];
    if (*commonest == 0 ||
        (*commonest != number + 1 && is_commoner(spellings, number, *commonest - 1)))
        *commonest = number + 1;
}

static void add_uses(Spellings *spellings, uint32_t term, Slice text, uint64_t uses,
                     QueryContext *context)
{
    uint32_t number = spellings_add(spellings, term, text, context);
    if (number != COUNT_TABLE_ABSENT)
        spellings_count(spellings, number, uses);
}

void spellings_merge(Spellings *spellings, const Spellings *other, const uint32_t *terms,
                     QueryContext *context)
{
    for (uint32_t i = 0; i < other->table.count && !context->failure; i++) {
        const SpellingTally *tally = tally_of(other, i);
        add_uses(spellings, terms[tally->term], count_table_text(&other->table, i), tally->uses,
                 context);
    }
}

Slice spellings_commonest(const Spellings *spellings, uint32_t term)
{
    bool known = term < BUFFER_COUNT(&spellings->commonest, uint32_t);
    uint32_t commonest = known ? BUFFER_ITEMS(&spellings->commonest, uint32_t)[term] : 0;
    return commonest ? count_table_text(&spellings->table, commonest - 1) : slice_of("");
}

void spellings_write(const Spellings *spellings, Buffer *bytes)
{
    bytes_put_number(bytes, spellings->table.count);
    for (uint32_t i = 0; i < spellings->table.count; i++) {
        bytes_put_slice(bytes, count_table_text(&spellings->table, i));
        bytes_put_number(bytes, tally_of(spellings, i)->term);
        bytes_put_number(bytes, (int64_t)tally_of(spellings, i)->uses);
    }
}

void spellings_read(Spellings *spellings, ByteReader *bytes, TermRenumbering terms,
                    QueryContext *context)
{
    for (size_t left = bytes_take_length(bytes); left > 0 && !context->failure; left--) {
        Slice text = bytes_take_slice(bytes);
        int64_t term = bytes_take_number(bytes, 0, (int64_t)terms.count - 1);
        int64_t uses = bytes_take_sum(bytes);
        if (bytes->failed)
            return;
        add_uses(spellings, terms.numbers[term], text, (uint64_t)uses, context);
    }
}
