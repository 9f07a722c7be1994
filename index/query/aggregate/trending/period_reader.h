/* Reads the hits of a period on all idle cores, and tells their original sentences from
 * word-for-word copies. The original is the one in the snapshot's lowest-numbered part that has the
 * sentence, and there in the oldest story.
 *
 *     slice 1:  | read | compare | count       |
 *     slice 2:    | read |       | compare | count       |
 *
 * Threads read and count slices side by side, but compare them with the sentences seen so far one
 * at a time and in order. So the text is read once, and the answer does not depend on the threads.
 * Once LIMIT_COUNTED_TERMS sentences have been seen, they are forgotten and may count again. */
#pragma once

#include "index/query/aggregate/terms/term_reader.h"

typedef struct {
    uint32_t number;        /* in the segment */
    uint32_t words_end;     /* the index of the word after its last */
    uint32_t sentences_end; /* likewise */
    uint32_t weight;
    uint32_t title_words;
} SliceStory;

/* The words of some stories, end to end. */
typedef struct {
    const Segment *segment;
    const uint32_t *ordinals;
    const uint8_t *traits;
    size_t word_count;
    const uint32_t *sentence_ends; /* the index of the word after each sentence's last */
    const bool *is_original;       /* for each sentence */
    const SliceStory *stories;
    size_t story_count;
} ReadSlice;

/* What is done with the slices. Each thread counts into a tally of its own, which is zeroed at
 * first and lasts from period to period. */
typedef struct {
    size_t tally_size;
    void (*count)(void *tally, const ReadSlice *slice, void *data, QueryContext *context);
    /* Adds a tally to the answer, unless the evaluation has failed, and frees what it owns. */
    void (*end)(void *tally, void *data, QueryContext *context);
    void *data;
} SliceCounter;

typedef struct PeriodReader PeriodReader;

/* It borrows the translator. */
PeriodReader *period_reader_new(TermTranslator *translator, SliceCounter counter);

/* Counts the period's hits. Returns the weight of those that have any original sentence. */
int64_t period_reader_read(PeriodReader *reader, QueryContext *context, const Snapshot *snapshot,
                           const Selection *period);

/* Ends each tally, and frees the reader. */
void period_reader_finish(PeriodReader *reader, QueryContext *context);
