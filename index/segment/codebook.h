/* Chooses a segment's codes and term numbers, and writes its dictionary and table of forms.
 *
 * Its arrays are indexed by the vocabulary's numbers, not the segment's. Those go by first sight,
 * which keeps the common words together in the cache; and a segment costs time only for the words
 * that it uses, however large the vocabulary is. */
#pragma once

#include "index/segment/draft.h"
#include "index/segment/file_writer.h"

typedef struct {
    Code code;
    uint32_t term; /* the vocabulary's */
    uint32_t pair_hash;
} FormCode;

typedef struct {
    uint32_t last_story; /* these two are for the caller, and start as UINT32_MAX and 0 */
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
} Codebook;

void codebook_clear(Codebook *book);

/* Replaces the last month's choices, writes the sections, and fills in their counts. */
void codebook_write(Codebook *book, DraftMonth month, FileWriter *file);
