#include "index/text/spellings.h"

typedef struct {
    uint64_t uses;
    uint32_t term;
} SpellingTally;

void spellings_init(Spellings *spellings)
{
    *spellings = (Spellings){0};
    string_table_init(&spellings->table);
}

void spellings_clear(Spellings *spellings)
{
    string_table_clear(&spellings->table);
    buffer_clear(&spellings->tallies);
    buffer_clear(&spellings->commonest);
}

uint32_t spellings_add(Spellings *spellings, uint32_t term, Slice text)
{
    uint32_t number = string_table_add(&spellings->table, text);
    if (number < BUFFER_COUNT(&spellings->tallies, SpellingTally))
        return number;
    BUFFER_PUSH(&spellings->tallies, SpellingTally, (SpellingTally){0, term});
    size_t size = (term + (size_t)1) * sizeof(uint32_t);
    if (spellings->commonest.length < size)
        buffer_append_zeros(&spellings->commonest, size - spellings->commonest.length);
    return number;
}

/* Of two spellings that are equally common, the first in byte order counts as the commoner. */
static bool is_commoner(const Spellings *spellings, uint32_t number, uint32_t other)
{
    const SpellingTally *tallies = BUFFER_ITEMS(&spellings->tallies, SpellingTally);
    if (tallies[number].uses != tallies[other].uses)
        return tallies[number].uses > tallies[other].uses;
    return slice_compare(string_table_get(&spellings->table, number),
                         string_table_get(&spellings->table, other)) < 0;
}

void spellings_count(Spellings *spellings, uint32_t number, uint64_t uses)
{
    SpellingTally *tally = &BUFFER_ITEMS(&spellings->tallies, SpellingTally)[number];
    tally->uses += uses;
    uint32_t *commonest = &BUFFER_ITEMS(&spellings->commonest, uint32_t)[tally->term];
    if (*commonest == 0 ||
        (*commonest != number + 1 && is_commoner(spellings, number, *commonest - 1)))
        *commonest = number + 1;
}

void spellings_merge(Spellings *spellings, const Spellings *other, const uint32_t *terms)
{
    const SpellingTally *tallies = BUFFER_ITEMS(&other->tallies, SpellingTally);
    for (uint32_t i = 0; i < BUFFER_COUNT(&other->tallies, SpellingTally); i++) {
        Slice text = string_table_get(&other->table, i);
        spellings_count(spellings, spellings_add(spellings, terms[tallies[i].term], text),
                        tallies[i].uses);
    }
}

Slice spellings_commonest(const Spellings *spellings, uint32_t term)
{
    bool known = term < BUFFER_COUNT(&spellings->commonest, uint32_t);
    uint32_t commonest = known ? BUFFER_ITEMS(&spellings->commonest, uint32_t)[term] : 0;
    return commonest ? string_table_get(&spellings->table, commonest - 1) : slice_of("");
}
