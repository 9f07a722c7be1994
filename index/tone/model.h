/* The layout of a ToneModel. weights.bin, which training/export.py writes, holds a little-endian
 * ToneWeights followed by a hash table of ToneEntry. It is embedded in the binary and used in
 * place.
 *
 * The model is linear. A sentence has two logits: its lean (positive or negative) and its strength
 * (away from neutral). Each is a sum of weights over words, adjacent pairs of words, and
 * consecutive roles. A role is a class of words, such as "bad quantity" and "down" in "losses …
 * narrowed". There is one set of weights for general news and one for financial news, and the
 * sentence's words decide how the two are blended. */
#pragma once

#include "index/tone/tone.h"

/* The two logits for both kinds of news, held in one vector so that they are summed together. */
typedef int16_t ToneLanes __attribute__((vector_size(8), aligned(4)));

enum {
    LANE_GENERAL_LEAN,
    LANE_GENERAL_STRENGTH,
    LANE_FINANCE_LEAN,
    LANE_FINANCE_STRENGTH
};

enum {
    TONE_ROLES = 32,
    TONE_PAIRS = 1 << 15,
    TONE_FILTER_BITS = 1 << 17,
    TONE_WORD_WEIGHT_MAX = 255, /* with its pair and roles, a piece weighs at most twice this */
    TONE_NEGATION_REACH = 0x0f, /* a bit for each piece that a negator governs */
};

/* What a piece or phrase adds to its sentence. */
typedef struct {
    ToneLanes weights;
    /* A pair's index in `pairs` comes from the product of the first piece's left_key and the
     * second's right_key. A piece whose keys are 0 is in no pair. */
    uint16_t left_key;
    uint16_t right_key;
    uint8_t role;           /* 0 for most words */
    uint8_t negates;        /* TONE_NEGATION_REACH or 0 */
    uint8_t keeps_negation; /* all ones, or 0 at the end of a clause */
    uint8_t is_entry;       /* 0 if this is only a prefix of a longer phrase */
} ToneCue;

/* What a piece says about the kind of text that it is in. */
enum {
    TRAIT_LANGUAGE, /* evidence for (above 0) or against a supported language */
    TRAIT_FINANCE,  /* evidence for financial news */
    TRAIT_WORD,     /* 1 for a word, character or emoji */
    TRAIT_PREFIX,   /* 1 if a longer phrase starts with it */
    TRAITS
};

typedef struct {
    uint32_t hash; /* 0 in an empty slot */
    int8_t traits[TRAITS];
    ToneCue cue;
} ToneEntry;

typedef struct {
    uint32_t version;
    uint32_t slot_count;
    float unit; /* what a weight of 1 is worth in a sentence of length 1 */
    /* Sums are divided by the square root of the sentence's length plus this padding. */
    float length_padding;
    float finance_unit;
    float finance_bias;
    float biases[4];  /* by lane */
    float negated[4]; /* by lane, what negation multiplies a word's weight by */
    ToneLanes roles[TONE_ROLES][TONE_ROLES];
    ToneLanes pairs[TONE_PAIRS];
    uint8_t phrase_filter[TONE_FILTER_BITS / 8];
} ToneWeights;

struct ToneModel {
    const ToneWeights *weights;
    uint32_t version;
    const ToneEntry *slots; /* probed linearly; some are always empty */
    uint32_t slot_count;
    const uint8_t *phrase_filter; /* has a bit for the first two pieces of each phrase */
    /* If a lexicon has been added, `slots` and `phrase_filter` point to these writable copies. */
    ToneEntry *own_slots;
    uint8_t *own_filter;
};

/* The hash of a phrase, from that of all but its last piece and that of the last. */
static inline uint32_t tone_hash_extend(uint32_t phrase, uint32_t piece)
{
    const uint32_t golden_ratio = 0x9e3779b1U;
    return phrase * golden_ratio + piece;
}

static inline bool tone_model_may_have_phrase(const ToneModel *model, uint32_t two_pieces)
{
    uint32_t bit = two_pieces % TONE_FILTER_BITS;
    return (model->phrase_filter[bit / 8] >> (bit % 8)) & 1;
}

/* The slot at which the search for a hash starts. */
static inline uint32_t tone_home_slot(uint32_t hash, uint32_t slot_count)
{
    return (uint32_t)(((uint64_t)hash * slot_count) >> 32);
}

/* The entry of a piece or phrase, or NULL. */
const ToneEntry *tone_model_find(const ToneModel *model, uint32_t hash);
