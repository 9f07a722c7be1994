/* Scores the tone of each sentence of a story, once, at ingest. */
#pragma once

#include "index/text/vocabulary.h"

enum {
    TONE_SCALE = 127,     /* a stored score is -TONE_SCALE to TONE_SCALE */
    TONE_UNKNOWN = -128,  /* the language is not supported, or the sentence has no words */
    TONE_NEUTRAL_MAX = 38 /* a score further from zero than this is negative or positive */
};

/* The built-in weights and any added lexicons. Immutable, so threads may share it. */
typedef struct ToneModel ToneModel;

/* `lexicon_paths` is NULL or a NULL-terminated list of files that add words or a language. */
ToneModel *tone_model_new(const char *const *lexicon_paths, GError **error);
void tone_model_free(ToneModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToneModel, tone_model_free)

/* Identifies the weights and lexicons. Each segment records the version that scored it. */
uint32_t tone_model_version(const ToneModel *model);

/* A scorer for one thread. It looks each form of `vocabulary` up in the model only once. The model
 * and the vocabulary must outlive it. */
typedef struct ToneScorer ToneScorer;

ToneScorer *tone_scorer_new(const ToneModel *model, const Vocabulary *vocabulary);
void tone_scorer_free(ToneScorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToneScorer, tone_scorer_free)

/* Appends an int8_t for each sentence (form.h) of a story whose `forms` are its title's and then
 * its body's. */
void tone_scorer_score(ToneScorer *scorer, const uint32_t *forms, size_t title_count,
                       size_t body_count, Buffer *scores);

/* The mean of the known `scores`, from -1 to 1. NAN if none is known. */
double tone_mean(const int8_t *scores, size_t count);

/* The tone of a plain text (valid UTF-8), as tone_mean gives it. This is for text outside any
 * story: it makes a vocabulary and a scorer of its own, so any thread may call it. */
double tone_of_text(const ToneModel *model, Slice text);

/* "neg", "neu" or "pos" for a tone from -1 to 1. NULL for NAN. */
const char *tone_label(double tone);
