/* What a ToneModel holds. A sentence goes through these steps, which sentence_scorer.c joins:
 *
 *     piece.h      each piece of the text is looked up
 *     outlet.h     a trailing " - Source Name" is dropped
 *     language.h   the language is chosen, or found unsupported
 *     tokens.h     phrases are joined, and figures (figures.h) and names (names.h) become classes
 *     network.h    the tokens are scored */
#pragma once

#include "index/tone/tone.h"
#include "index/tone/weights.h"

typedef enum {
    LANGUAGE_ENGLISH,
    LANGUAGE_CHINESE,
    LANGUAGE_COUNT,
} Language;

struct ToneModel {
    const ToneWeights *weights[LANGUAGE_COUNT];
    TermTable lexicon; /* the entries of all lexicons; the model owns the slots */
    uint64_t identity;
};

static inline bool tone_model_has_lexicon(const ToneModel *model)
{
    return model->lexicon.slot_count > 1;
}
