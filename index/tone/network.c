/* The loops over a vector's lanes are left to the compiler, which vectorises them once for each
 * version of the dense product. */
#include "index/tone/network.h"

#include "base/vector.h"
#include "index/tone/dense.h"

#include <stdalign.h>

enum {
    OFFSET = 128, /* an activation is an int8_t, and is stored with this added */
    HALF_WIDTH = TONE_WIDTH / 2,
    GATE_SHIFT = 7, /* a gate is from 0 to 1 in units of 1/128 */
    GATE_HALF = 1 << (GATE_SHIFT - 1),
    STATE_SHIFT = 6, /* the extra precision of a running average */
    MEAN_SHIFT = 15,
    OUTPUT_SHIFT = 10, /* from activations times a head's weights to TONE_Z_UNITs */
    ROWS = LIMIT_TONE_PIECES + DENSE_TILE + 2,
    CACHE_LINE = 64,
};

/* A token's vector, and beside it the second input of the layer that reads it next. */
typedef struct {
    uint8_t token[TONE_WIDTH];
    uint8_t context[TONE_WIDTH];
} Pair;

struct Network {
    alignas(CACHE_LINE) uint8_t embedded[ROWS][TONE_WIDTH]; /* with a row of zeros at each end */
    Pair pairs[ROWS];
    Pair head_inputs[ROWS];
    DenseOutput outputs[ROWS];
    DenseOutput gates[ROWS];
    /* With `pairs`, these are all that the target head needs of the last sentence. */
    uint8_t sentence_hidden[TONE_WIDTH];
    int sentence_z;
};

Network *network_new(void)
{
    return g_aligned_alloc0(1, sizeof(Network), alignof(Network));
}

void network_free(Network *network)
{
    g_aligned_free(network);
}

ALWAYS_INLINE int16_t clamp(int16_t value, int16_t low, int16_t high)
{
    int16_t raised = MAX(value, low);
    return MIN(raised, high);
}

ALWAYS_INLINE void add_embeddings(uint8_t *restrict sum, const int8_t *first, const int8_t *second)
{
    for (size_t i = 0; i < TONE_WIDTH; i++)
        sum[i] = (uint8_t)clamp((int16_t)(first[i] + second[i] + OFFSET), 0, UINT8_MAX);
}

ALWAYS_INLINE void embed(Network *network, const ToneVector *rows, const ToneTokens *tokens)
{
    size_t count = tokens->count;
    for (size_t t = 0; t < count; t++)
        add_embeddings(network->embedded[t + 1], rows[tokens->items[t].row].values,
                       rows[tokens->items[t].extra_row].values);
    memset(network->embedded[0], OFFSET, TONE_WIDTH);
    memset(network->embedded[count + 1], OFFSET, TONE_WIDTH);
}

/* Adds the positive part of a layer's output to a token's vector. */
ALWAYS_INLINE void add_rectified(uint8_t *restrict token, const int16_t *restrict output)
{
    for (size_t i = 0; i < TONE_WIDTH; i++)
        token[i] =
            (uint8_t)clamp((int16_t)(token[i] + clamp(output[i], 0, UINT8_MAX)), 0, UINT8_MAX);
}

/* Moves half of the running averages towards a token's candidates, as far as its gates say. */
ALWAYS_INLINE void advance(int16_t *restrict states, const int16_t *restrict gates,
                           const int16_t *restrict candidates, uint8_t *restrict context)
{
    for (size_t i = 0; i < HALF_WIDTH; i++) {
        int16_t gate = (int16_t)(clamp(gates[i], -GATE_HALF, GATE_HALF) + GATE_HALF);
        int16_t goal = (int16_t)(clamp(candidates[i], INT8_MIN, INT8_MAX) * (1 << STATE_SHIFT));
        int16_t distance = (int16_t)(goal - states[i]);
        states[i] = (int16_t)(states[i] + (distance * gate >> GATE_SHIFT));
        int16_t rounded = (int16_t)(states[i] + (1 << (STATE_SHIFT - 1)));
        context[i] = (uint8_t)((rounded >> STATE_SHIFT) + OFFSET);
    }
}

ALWAYS_INLINE void run_block(Network *network, const ToneBlock *block, size_t count,
                             DenseProduct *product)
{
    DenseInput input = {(const uint8_t *)network->pairs, sizeof(Pair), count};
    product(DENSE_OF(block->gates), input, network->gates);
    product(DENSE_OF(block->candidates), input, network->outputs);
    int16_t forwards[HALF_WIDTH] = {0};
    int16_t backwards[HALF_WIDTH] = {0};
    for (size_t t = 0, back = count - 1; t < count; t++, back--) {
        advance(forwards, network->gates[t].values, network->outputs[t].values,
                network->pairs[t].context);
        advance(backwards, network->gates[back].values + HALF_WIDTH,
                network->outputs[back].values + HALF_WIDTH,
                network->pairs[back].context + HALF_WIDTH);
    }
    product(DENSE_OF(block->mix), input, network->outputs);
    for (size_t t = 0; t < count; t++)
        add_rectified(network->pairs[t].token, network->outputs[t].values);
}

/* The maximum of each lane over the tokens, and beside it the mean. */
ALWAYS_INLINE Pair pool(const Pair *pairs, size_t count)
{
    Pair pooled = {0};
    uint16_t sums[TONE_WIDTH] = {0};
    for (size_t t = 0; t < count; t++) {
        for (size_t i = 0; i < TONE_WIDTH; i++) {
            pooled.token[i] = MAX(pooled.token[i], pairs[t].token[i]);
            sums[i] = (uint16_t)(sums[i] + pairs[t].token[i]);
        }
    }
    uint32_t reciprocal = (1U << MEAN_SHIFT) / (uint32_t)count;
    for (size_t i = 0; i < TONE_WIDTH; i++)
        pooled.context[i] =
            (uint8_t)((sums[i] * reciprocal + (1U << (MEAN_SHIFT - 1))) >> MEAN_SHIFT);
    return pooled;
}

/* What a head makes of the output of its hidden layer, in TONE_Z_UNITs. */
ALWAYS_INLINE int head_output(const ToneHead *head, const DenseOutput *hidden)
{
    int32_t sum = 1 << (OUTPUT_SHIFT - 1);
    for (size_t i = 0; i < TONE_WIDTH; i++)
        sum += clamp(hidden->values[i], 0, INT8_MAX) * head->output[i];
    return sum >> OUTPUT_SHIFT;
}

ALWAYS_INLINE void run_sentence_head(Network *network, const ToneWeights *weights, size_t count,
                                     DenseProduct *product)
{
    network->head_inputs[0] = pool(network->pairs, count);
    DenseInput input = {(const uint8_t *)network->head_inputs, sizeof(Pair), 1};
    product(DENSE_OF(weights->sentence_head.hidden), input, network->outputs);
    network->sentence_z =
        head_output(&weights->sentence_head, network->outputs) + weights->sentence_bias;
    for (size_t i = 0; i < TONE_WIDTH; i++)
        network->sentence_hidden[i] =
            (uint8_t)(clamp(network->outputs[0].values[i], 0, INT8_MAX) + OFFSET);
}

/* What the targets add to the sentence's z. There is at least one. */
ALWAYS_INLINE int run_target_head(Network *network, const ToneWeights *weights,
                                  const uint8_t *targets, size_t count, DenseProduct *product)
{
    Pair *inputs = network->head_inputs;
    for (size_t t = 0; t < count; t++) {
        memcpy(inputs[t].token, network->pairs[targets[t]].token, TONE_WIDTH);
        memcpy(inputs[t].context, network->sentence_hidden, TONE_WIDTH);
    }
    DenseInput input = {(const uint8_t *)inputs, sizeof(Pair), count};
    product(DENSE_OF(weights->target_head.hidden), input, network->outputs);
    int sum = 0;
    for (size_t t = 0; t < count; t++)
        sum += head_output(&weights->target_head, &network->outputs[t]);
    return weights->target_bias + sum / (int)count;
}

ALWAYS_INLINE void read_sentence(Network *network, const ToneWeights *weights,
                                 const ToneTokens *tokens, DenseProduct *product)
{
    size_t count = tokens->count;
    embed(network, tone_weights_rows(weights), tokens);
    DenseInput triples = {(const uint8_t *)network->embedded, TONE_WIDTH, count};
    product(DENSE_OF(weights->convolution), triples, network->outputs);
    for (size_t t = 0; t < count; t++) {
        memcpy(network->pairs[t].token, network->embedded[t + 1], TONE_WIDTH);
        add_rectified(network->pairs[t].token, network->outputs[t].values);
    }
    for (size_t i = 0; i < TONE_BLOCKS; i++)
        run_block(network, &weights->blocks[i], count, product);
    run_sentence_head(network, weights, count, product);
}

ALWAYS_INLINE int run(Network *network, const ToneWeights *weights, const ToneTokens *tokens,
                      const uint8_t *targets, size_t target_count, DenseProduct *product)
{
    if (tokens)
        read_sentence(network, weights, tokens, product);
    return network->sentence_z +
           (target_count ? run_target_head(network, weights, targets, target_count, product) : 0);
}

#ifdef VECTOR_512
VECTOR_512 static int run_512(Network *network, const ToneWeights *weights,
                              const ToneTokens *tokens, const uint8_t *targets, size_t target_count)
{
    return run(network, weights, tokens, targets, target_count, dense_product_512);
}

__attribute__((target("avx2"))) static int run_avx2(Network *network, const ToneWeights *weights,
                                                    const ToneTokens *tokens,
                                                    const uint8_t *targets, size_t target_count)
{
    return run(network, weights, tokens, targets, target_count, dense_product_avx2);
}
#endif

int network_run(Network *network, const ToneWeights *weights, const ToneTokens *tokens,
                const uint8_t *targets, size_t target_count)
{
#ifdef VECTOR_512
    if (vector_uses_512 && __builtin_cpu_supports("avx512vnni"))
        return run_512(network, weights, tokens, targets, target_count);
    if (__builtin_cpu_supports("avx2"))
        return run_avx2(network, weights, tokens, targets, target_count);
#endif
    return run(network, weights, tokens, targets, target_count, dense_product_plain);
}

int network_score(const ToneWeights *weights, int z)
{
    int score = (int)weights->scores[MIN(ABS(z), TONE_Z_STEPS - 1)];
    return z < 0 ? -score : score;
}
