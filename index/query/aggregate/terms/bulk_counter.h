/* Counts the words of a selection that has much of a segment, several times as fast as reading it
 * word by word. Occurrences come from a histogram of the text's forms, which fits the processor's
 * cache, and hits from the postings. Words of characters are left to the caller, since only a
 * dictionary can find them. */
#pragma once

#include "index/query/aggregate/terms/term_reader.h"

/* Whether it is worth it. The answer is the same for every slice of a selection. */
bool bulk_counter_suits(const SegmentSelection *selected);

/* Counts one selection, or one slice. Its memory is in the selection's arena. */
typedef struct {
    SegmentSelection *selected;
    uint32_t *uses; /* indexed by form */
} BulkCounter;

BulkCounter bulk_counter_of(SegmentSelection *selected);

/* To be called for each hit. Returns whether the story has characters. */
bool bulk_counter_add(const BulkCounter *counter, uint32_t story);

/* Adds the counts to the translator's table, which has a WordCount for each word. The first slice
 * adds the hits of all slices. */
void bulk_counter_finish(const BulkCounter *counter, TermTranslator *translator);
