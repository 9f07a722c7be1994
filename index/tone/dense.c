#include "index/tone/dense.h"

#include "base/vector.h"

#include <glib.h>
#include <string.h>

/* The inner loop is written so that compilers vectorise it: two products fit in 16 bits. */
void dense_product_plain(Dense layer, DenseInput input, DenseOutput *outputs)
{
    for (size_t row = 0; row < input.count; row++) {
        int32_t sums[TONE_WIDTH];
        memcpy(sums, layer.biases, sizeof sums);
        for (size_t group = 0; group < layer.groups; group++) {
            const uint8_t *in = input.first + row * input.stride + group * DENSE_GROUP;
            for (size_t out = 0; out < TONE_WIDTH; out++) {
                const int8_t *weights = layer.weights[group][out];
                sums[out] += (int16_t)(in[0] * weights[0] + in[1] * weights[1]) +
                             (int16_t)(in[2] * weights[2] + in[3] * weights[3]);
            }
        }
        for (size_t out = 0; out < TONE_WIDTH; out++)
            outputs[row].values[out] =
                (int16_t)CLAMP(sums[out] >> DENSE_SHIFT, INT16_MIN, INT16_MAX);
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define UNROLLED _Pragma("GCC unroll 8")

enum {
    LANES_256 = sizeof(__m256i) / sizeof(int32_t),
    VECTORS_256 = TONE_WIDTH / LANES_256,
    LANES_512 = sizeof(__m512i) / sizeof(int32_t),
    VECTORS_512 = TONE_WIDTH / LANES_512,
};

ALWAYS_INLINE int32_t input_group(DenseInput input, size_t row, size_t group)
{
    int32_t bytes;
    memcpy(&bytes, input.first + row * input.stride + group * DENSE_GROUP, sizeof bytes);
    return bytes;
}

__attribute__((target("avx2"))) void dense_product_avx2(Dense layer, DenseInput input,
                                                        DenseOutput *outputs)
{
    const __m256i ones = _mm256_set1_epi16(1);
    for (size_t row = 0; row < input.count; row++) {
        __m256i sums[VECTORS_256];
        UNROLLED
        for (size_t i = 0; i < VECTORS_256; i++)
            sums[i] = _mm256_loadu_si256((const void *)&layer.biases[i * LANES_256]);
        for (size_t group = 0; group < layer.groups; group++) {
            __m256i in = _mm256_set1_epi32(input_group(input, row, group));
            UNROLLED
            for (size_t i = 0; i < VECTORS_256; i++) {
                __m256i weights =
                    _mm256_loadu_si256((const void *)layer.weights[group][i * LANES_256]);
                __m256i pairs = _mm256_maddubs_epi16(in, weights);
                sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(pairs, ones));
            }
        }
        UNROLLED
        for (size_t i = 0; i < VECTORS_256; i += 2) {
            __m256i packed = _mm256_packs_epi32(_mm256_srai_epi32(sums[i], DENSE_SHIFT),
                                                _mm256_srai_epi32(sums[i + 1], DENSE_SHIFT));
            _mm256_storeu_si256((void *)&outputs[row].values[i * LANES_256],
                                _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
        }
    }
}

/* With the type __m512i, GCC would copy every sum to another register and back at each step. */
typedef int32_t Sums512 __attribute__((vector_size(sizeof(__m512i))));

#define DENSE_512 __attribute__((target("avx512f,avx512vnni")))

/* The sums of a tile of rows stay in registers, so each weight is loaded once for all of them. */
DENSE_512 ALWAYS_INLINE void tile_product_512(Dense layer, DenseInput input, size_t row,
                                              size_t rows, DenseOutput *outputs)
{
    Sums512 sums[DENSE_TILE * VECTORS_512];
#pragma GCC unroll 16
    for (size_t i = 0; i < rows * VECTORS_512; i++)
        sums[i] = (Sums512)_mm512_loadu_si512(&layer.biases[i % VECTORS_512 * LANES_512]);
    for (size_t group = 0; group < layer.groups; group++) {
#pragma GCC unroll 16
        for (size_t i = 0; i < rows * VECTORS_512; i++)
            sums[i] = (Sums512)_mm512_dpbusd_epi32(
                (__m512i)sums[i],
                _mm512_set1_epi32(input_group(input, row + i / VECTORS_512, group)),
                _mm512_loadu_si512(layer.weights[group][i % VECTORS_512 * LANES_512]));
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < rows * VECTORS_512; i++)
        _mm256_storeu_si256(
            (void *)&outputs[row + i / VECTORS_512].values[i % VECTORS_512 * LANES_512],
            _mm512_cvtsepi32_epi16((__m512i)(sums[i] >> DENSE_SHIFT)));
}

/* A head has only a row or two, so the last tile may be half as tall. */
DENSE_512 void dense_product_512(Dense layer, DenseInput input, DenseOutput *outputs)
{
    size_t row = 0;
    for (; row + DENSE_TILE / 2 < input.count; row += DENSE_TILE)
        tile_product_512(layer, input, row, DENSE_TILE, outputs);
    if (row < input.count)
        tile_product_512(layer, input, row, DENSE_TILE / 2, outputs);
}
#endif
