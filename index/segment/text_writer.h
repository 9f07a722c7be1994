/* Writes what comes from a segment's text: codes, tones, postings and collocations. */
#pragma once

#include "index/segment/collocation_writer.h"

/* The columns that have a number for each story. */
enum {
    TEXT_CODE_OFFSETS,
    TEXT_LABEL_LENGTHS,
    TEXT_TITLE_LENGTHS,
    TEXT_SENTENCE_COUNTS,
    TEXT_WORD_COUNTS,
    TEXT_COLUMN_COUNT,
};

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    Codebook book;
    CollocationWriter collocations;
    Buffer terms;           /* uint32_t: those of one story's labels and tokens, in order */
    Buffer ends;            /* uint32_t: where the code of each of those ends */
    Buffer quarters;        /* uint8_t, by the vocabulary's term; all 0 between stories */
    Buffer distinct;        /* uint32_t: one story's distinct terms */
    Buffer distinct_counts; /* uint32_t: how many terms each story has */
    Buffer cursors;         /* PostingsCursor, by the vocabulary's term */
    Buffer columns[TEXT_COLUMN_COUNT];
    bool wants_quarters; /* whether the segment's stories are long enough for them */
} TextWriter;

void text_writer_clear(TextWriter *writer);
void text_writer_write(TextWriter *writer, AnalysedMonth month, FileWriter *file);
