/* The matrix product in which the network spends most of its time. Every version computes
 *
 *     output[o] = saturate16((bias[o] + sum of input[i] * weight[i][o]) >> DENSE_SHIFT)
 *
 * exactly, so all processors agree. Inputs are unsigned because the instructions need that. The
 * biases make up for the offset that this adds (network.c), and for the rounding of the shift. */
#pragma once

#include "index/tone/weights.h"

enum {
    DENSE_SHIFT = 7,
    DENSE_TILE = 4, /* rows are computed this many at a time, so arrays need room to round up */
};

typedef struct {
    const int32_t *biases;
    const int8_t (*weights)[TONE_WIDTH][DENSE_GROUP];
    size_t groups; /* a row of input has this many times DENSE_GROUP bytes */
} Dense;

#define DENSE_OF(layer)                                                                            \
    ((Dense){(layer).biases, (layer).weights, sizeof(layer).weights / sizeof *(layer).weights})

/* Rows of input, which may overlap. */
typedef struct {
    const uint8_t *first;
    size_t stride;
    size_t count;
} DenseInput;

typedef struct {
    int16_t values[TONE_WIDTH];
} DenseOutput;

typedef void DenseProduct(Dense layer, DenseInput input, DenseOutput *outputs);

DenseProduct dense_product_plain;
#ifdef __x86_64__
DenseProduct dense_product_avx2;
DenseProduct dense_product_512;
#endif
