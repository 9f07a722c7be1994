/* The neural network, in integers only. training/student_network.py defines the same one for
 * training.
 *
 *     embeddings    a vector for each token
 *     convolution   adds what each token makes with its two neighbours
 *     blocks        gated averages carry context along the sentence, half of the lanes forwards and
 *                   half backwards, and a dense layer mixes it into each token
 *     heads         the maxima and means of the tokens give z for the sentence; a token and the
 *                   sentence's hidden layer give what that token adds to z as a target
 *
 * z is neutral within 0.5 of zero, and clearly good or bad beyond 1.5. */
#pragma once

#include "index/tone/tokens.h"

/* The memory that one thread needs to run the network. */
typedef struct Network Network;

Network *network_new(void);
void network_free(Network *network);

/* Returns z in TONE_Z_UNITs: the mean for the tokens whose indexes are in `targets`, or the
 * sentence's if there are none. There is at least one token. If `tokens` is NULL, the sentence is
 * that of the last run, which had the same weights, and only the head of the targets is run. */
int network_run(Network *network, const ToneWeights *weights, const ToneTokens *tokens,
                const uint8_t *targets, size_t target_count);

/* The score, within ±TONE_SCALE, of a z. */
int network_score(const ToneWeights *weights, int z);
