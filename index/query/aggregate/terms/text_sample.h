/* Keeps the words of some of the stories that an aggregate reads, in their order, so that phrases
 * and boilerplate can be found without reading the text again.
 *
 * A story is kept if its hash is at most a threshold, which is halved whenever the sample outgrows
 * its size. The same stories are therefore kept however they are shared out and merged, though not
 * in the same order. While all stories fit, all are kept. */
#pragma once

#include "index/query/aggregate/terms/term_reader.h"

typedef struct {
    uint32_t ordinal : 30;
    uint32_t link : 2; /* a WordLink */
} SampledWord;

typedef struct {
    uint64_t hash;
    uint32_t count; /* of its words */
    uint32_t title_words;
} SampledStory;

typedef struct {
    size_t words_max;
    uint64_t threshold;
    Buffer words;   /* of SampledWord, story after story */
    Buffer stories; /* of SampledStory */
    Reservation reservation;
} TextSample;

void text_sample_init(TextSample *sample, size_t words_max);

/* This is also safe for a zeroed sample. */
void text_sample_clear(TextSample *sample);

/* A story's hash is that of its record, so it is known before the text is read. It is never 0, so
 * that a threshold of 0 keeps nothing. */
uint64_t text_sample_hash(const Segment *segment, uint32_t story);

static inline bool text_sample_wants(const TextSample *sample, uint64_t hash)
{
    return hash <= sample->threshold && sample->words_max > 0;
}

void text_sample_add(TextSample *sample, uint64_t hash, TermSequence story, QueryContext *context);

/* Offers the stories of `other`. `ordinals` translates its words. */
void text_sample_merge(TextSample *sample, const TextSample *other, const uint32_t *ordinals,
                       QueryContext *context);

/* text_sample_read offers the stories that text_sample_write wrote, as a merge does. */
void text_sample_write(const TextSample *sample, Buffer *bytes);
void text_sample_read(TextSample *sample, ByteReader *bytes, TermRenumbering terms,
                      QueryContext *context);
