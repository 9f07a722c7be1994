/* Gives postings to a segment's collocations: pairs of terms, such as "interest rates", that often
 * follow each other, and far more often than chance would have it. They are the phrases that people
 * ask for most, and their postings answer without any text. Long stories also get postings for the
 * commonest of the other pairs, such as "would have", which take the longest to find in the text.
 *
 * The pairs are chosen from a sample of the stories. That choice affects only speed, because a
 * chosen pair's postings come from all stories. */
#pragma once

#include "index/segment/codebook.h"

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    Buffer chosen;      /* Collocation, commonest first */
    Buffer filter;      /* a bitmap of the hashes of the chosen pairs */
    Buffer slots;       /* uint16_t: a hash table of one more than their indexes */
    Buffer occurrences; /* Occurrence, in story order */
    Buffer counts;      /* uint32_t, by the vocabulary's term: its uses in the sample */
    Buffer entries;     /* SortEntry */
    Buffer keys;        /* uint64_t */
    Buffer spare;
    bool takes_common_pairs; /* besides the associated ones */
} CollocationWriter;

void collocation_writer_clear(CollocationWriter *writer);

/* Forgets the previous segment, and chooses associated pairs whose postings should take about
 * `bits_a_token`. The stories' forms must not have been overwritten yet. */
void collocation_writer_choose(CollocationWriter *writer, const Codebook *book, AnalysedMonth month,
                               double bits_a_token);

/* Notes the chosen pairs among consecutive `terms` of a story. Stories come in rising order. */
void collocation_writer_note(CollocationWriter *writer, uint32_t story, const uint32_t *terms,
                             size_t count);

/* Writes the sections, with as many of the associated pairs as fit in `budget` bytes. */
void collocation_writer_write(CollocationWriter *writer, const Codebook *book, size_t budget,
                              FileWriter *file);
