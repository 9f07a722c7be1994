/* Chooses a segment's codes and term numbers, and writes its dictionary and table of forms.
 *
 * Its arrays are indexed by the vocabulary's numbers, not the segment's. The vocabulary numbers
 * words in order of first sight, which keeps the common ones together in the cache. Writing a
 * segment takes time only for the words that it uses, however large the vocabulary is. */
#pragma once

#include "index/segment/analysed.h"
#include "index/segment/file_writer.h"

typedef struct {
    Code code;
    uint32_t term; /* numbered by the vocabulary, or Codebook.seam */
} FormCode;

typedef struct {
    uint32_t story_count;
    uint32_t number; /* in the segment, plus one; 0 if it is not used there */
} TermUse;

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    Buffer codes;       /* FormCode, by form */
    Buffer uses;        /* TermUse, by term */
    Buffer ranked;      /* SortEntry: the forms in use, commonest first */
    Buffer sorted;      /* SortEntry: the terms in use, in text order */
    Buffer frequencies; /* uint32_t, by form; all 0 between segments */
    Buffer numbers;
    Buffer spare;
    /* A number beyond the vocabulary's terms. It is the term of a seam, which no phrase crosses. */
    uint32_t seam;
} Codebook;

void codebook_clear(Codebook *book);

/* Forgets the previous segment, writes this one's sections, and sets their counts in the header. */
void codebook_write(Codebook *book, AnalysedMonth month, FileWriter *file);
