/* Writes what comes from a segment's text: codes, tones, pair filters and postings. */
#pragma once

#include "index/segment/codebook.h"

/* The columns that have a number for each story. */
enum {
    TEXT_CODE_OFFSETS,
    TEXT_LABEL_LENGTHS,
    TEXT_TITLE_LENGTHS,
    TEXT_SENTENCE_COUNTS,
    TEXT_WORD_COUNTS,
    TEXT_PAIR_OFFSETS,
    TEXT_COLUMN_COUNT,
};

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    Codebook book;
    Buffer hashes;          /* uint32_t: those of one story's terms, in order */
    Buffer distinct_counts; /* uint32_t: how many terms each story has */
    Buffer pairs;
    Buffer cursors; /* PostingsCursor, by the vocabulary's term */
    Buffer columns[TEXT_COLUMN_COUNT];
} TextWriter;

void text_writer_clear(TextWriter *writer);
void text_writer_write(TextWriter *writer, AnalysedMonth month, FileWriter *file);
