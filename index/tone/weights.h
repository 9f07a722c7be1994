/* The layout of english.bin and chinese.bin, which training/student_export.py writes. Each is
 * little-endian, embedded in the binary and used in place. It holds a ToneWeights, then `row_count`
 * ToneVectors, then a term table of `slot_count` TermEntries. */
#pragma once

#include "index/tone/term_table.h"

enum {
    TONE_WIDTH = 64,   /* the length of every vector in the network */
    TONE_BLOCKS = 2,   /* recurrent blocks */
    TONE_Z_UNIT = 128, /* the integer that stands for a z of 1 (network.h) */
    TONE_Z_STEPS = 4 * TONE_Z_UNIT,
    DENSE_GROUP = 4, /* inputs whose weights for one output lie together */
};

/* An embedding, in units of 1/32. */
typedef struct {
    int8_t values[TONE_WIDTH];
} ToneVector;

/* A layer from `vectors` vectors to one. Weights are in units of 1/128, and within ±64 so that two
 * products never overflow 16 bits. dense.h gives the arithmetic. */
#define DENSE_LAYER(vectors)                                                                       \
    struct {                                                                                       \
        int32_t biases[TONE_WIDTH];                                                                \
        int8_t weights[(vectors)*TONE_WIDTH / DENSE_GROUP][TONE_WIDTH][DENSE_GROUP];               \
    }

typedef struct {
    DENSE_LAYER(1) gates;
    DENSE_LAYER(1) candidates;
    DENSE_LAYER(2) mix;
} ToneBlock;

/* A hidden layer, and the weights that sum it to z, in units of 1/4096. */
typedef struct {
    DENSE_LAYER(2) hidden;
    int16_t output[TONE_WIDTH];
} ToneHead;

typedef struct {
    DENSE_LAYER(3) convolution;
    ToneBlock blocks[TONE_BLOCKS];
    ToneHead sentence_head;
    ToneHead target_head;
    int8_t scores[TONE_Z_STEPS]; /* the score of each z from 0 up */
    uint64_t checksum;           /* of the rest of the file */
    int32_t sentence_bias;       /* biases are in TONE_Z_UNITs */
    int32_t target_bias;
    uint32_t row_count;
    uint32_t slot_count;
    uint32_t negator_row; /* the row of "not", which stands in for a lexicon's negators */
    uint32_t padding[9];  /* keeps the rows on cache lines */
} ToneWeights;

/* The rows that stand for no word. Those of the words begin at ROW_FIRST_WORD. */
typedef enum {
    ROW_NONE, /* all zeros */
    ROW_UNKNOWN,
    ROW_NAME,
    ROW_SEMICOLON,
    ROW_QUESTION,
    ROW_EXCLAMATION,
    ROW_COLON,
    ROW_COMMA,
    ROW_DASH,
    ROW_OPENING,
    ROW_CLOSING,
    ROW_QUOTE,
    ROW_LABEL, /* a number that measures nothing, as in Covid-19 or March 3 */
    ROW_YEAR,
    ROW_MONEY,
    ROW_FIRST_COUNT = 16,      /* by size */
    ROW_FIRST_PERCENTAGE = 24, /* by size */
    ROW_FIRST_COMPARISON = 32, /* by sign, and by comparison with an earlier figure */
    ROW_FIRST_WORD = 48,
} ToneRow;

static inline const ToneVector *tone_weights_rows(const ToneWeights *weights)
{
    return (const ToneVector *)(weights + 1);
}

static inline TermTable tone_weights_terms(const ToneWeights *weights)
{
    const void *slots = tone_weights_rows(weights) + weights->row_count;
    return (TermTable){slots, weights->slot_count};
}
