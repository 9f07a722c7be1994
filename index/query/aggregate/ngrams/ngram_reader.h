/* Cuts a story into n-grams, by the rules that ngrams.h gives. */
#pragma once

#include "index/query/match/text/words.h"

/* `ngram` is valid during the call. `count` is 1, except for a stored row of n-grams. */
typedef void (*NgramSink)(Slice ngram, uint32_t count, void *data);

typedef struct {
    unsigned length; /* in words */
    NgramSink sink;
    void *data;

    Words field;
    GString *clause;   /* the words since the last break, with spaces between them */
    Buffer starts;     /* the size_t offset of each word in `clause` */
    StoryReader *rows; /* for stored n-grams; made on first use */
    Buffer row;
} NgramReader;

void ngram_reader_init(NgramReader *reader, unsigned length, NgramSink sink, void *data);
void ngram_reader_clear(NgramReader *reader);

/* Passes each n-gram of the matcher's open story to the sink, in the order of the text. */
void ngram_reader_read(NgramReader *reader, Matcher *matcher);
