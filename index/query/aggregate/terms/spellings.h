/* Finds how each of a set of terms is most often written, so that a list of words shows 經濟, 東京
 * and إيران as the stories do, and not in folded form. The caller numbers the terms from 0. The
 * result does not depend on the order in which uses are counted or tallies merged. */
#pragma once

#include "base/bytes.h"
#include "index/query/support/count_table.h"

typedef struct {
    CountTable table; /* from a spelling to its term and its uses */
    Buffer commonest; /* a uint32_t for each term: one more than its spelling's number, or 0 */
    Reservation reservation; /* for `commonest` */
} Spellings;

void spellings_init(Spellings *spellings);

/* This is also safe for a zeroed Spellings. */
void spellings_clear(Spellings *spellings);

/* Returns the number of a spelling of `term`, and adds it if it is new. If there is no room for it,
 * this fails the evaluation and returns COUNT_TABLE_ABSENT. */
uint32_t spellings_add(Spellings *spellings, uint32_t term, Slice text, QueryContext *context);

void spellings_count(Spellings *spellings, uint32_t number, uint64_t uses);

/* Adds the uses that `other` has counted. `terms` translates its numbers of terms. */
void spellings_merge(Spellings *spellings, const Spellings *other, const uint32_t *terms,
                     QueryContext *context);

/* The commonest spelling of `term`, or an empty text if none was counted. */
Slice spellings_commonest(const Spellings *spellings, uint32_t term);

/* The number that each of another process's terms has here. */
typedef struct {
    const uint32_t *numbers;
    size_t count;
} TermRenumbering;

/* spellings_read adds the uses that spellings_write wrote, as spellings_merge does. */
void spellings_write(const Spellings *spellings, Buffer *bytes);
void spellings_read(Spellings *spellings, ByteReader *bytes, TermRenumbering terms,
                    QueryContext *context);
