/* Scores whether a sentence is good or bad news, as a whole or for the words that a query matched.
 * A score depends only on the text, the targets and the model, and is the same on any processor. */
#pragma once

#include "base/buffer.h"
#include "index/segment/segment.h"

enum {
    TONE_SCALE = 127,     /* a score is -TONE_SCALE to TONE_SCALE */
    TONE_UNKNOWN = -128,  /* the language is not supported, or the sentence has no words */
    TONE_NEUTRAL_MAX = 38 /* a score further from zero than this is negative or positive */
};

/* The built-in weights and any added lexicons. Immutable, so threads may share it. */
typedef struct ToneModel ToneModel;

/* The contents of a `--lexicon` file. `name` is for messages. */
typedef struct {
    const char *name;
    Slice bytes;
} ToneLexicon;

/* Reads a lexicon's file without parsing it. Fails if it is unreadable or too large. */
GBytes *tone_lexicon_load(const char *path, GError **error);

/* Where two lexicons have the same entry, the later one wins. The model keeps no reference to
 * them. */
ToneModel *tone_model_with_lexicons(const ToneLexicon *lexicons, size_t count, GError **error);

/* The same from files. `lexicon_paths` is NULL or a NULL-terminated list. */
ToneModel *tone_model_new(const char *const *lexicon_paths, GError **error);

/* A model is reference-counted, and tone_model_free drops a reference. */
ToneModel *tone_model_ref(ToneModel *model);
void tone_model_free(ToneModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToneModel, tone_model_free)

/* Covers the weights, the rules that read text for them, and the lexicons' entries. Two models with
 * the same identity give the same scores. It is never 0. */
uint64_t tone_model_identity(const ToneModel *model);

/* A scorer for one thread. Making one, and turning it to another segment, take constant time: a
 * form is looked up in the model when a sentence first holds it. The model must outlive it. */
typedef struct SentenceScorer SentenceScorer;

SentenceScorer *sentence_scorer_new(const ToneModel *model);
void sentence_scorer_free(SentenceScorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SentenceScorer, sentence_scorer_free)

/* Says whose forms the following stories are made of. The segment must live while they are scored.
 * Naming the same segment again keeps what was looked up. */
void sentence_scorer_use_segment(SentenceScorer *scorer, const Segment *segment);

enum {
    TONE_OPENING_PIECES = 64
};

/* The forms of a story's title, followed by those of its body. The scorer reads the title, the
 * sentence that it is asked about, and the first TONE_OPENING_PIECES pieces, which settle the
 * language of a doubtful sentence. So `count` may stop anywhere after all three. */
typedef struct {
    const uint32_t *forms;
    size_t title_count;
    size_t count;
} ToneStory;

/* The pieces [begin, end) of a ToneStory. */
typedef struct {
    uint32_t begin;
    uint32_t end;
} ToneSpan;

/* The score of one sentence (form.h), or TONE_UNKNOWN. Without targets it is for the people
 * concerned. Otherwise it is one score for all the `targets`, which are in order of their
 * beginnings, may overlap, and count only as far as they lie in the sentence. Whether a sentence is
 * TONE_UNKNOWN does not depend on the targets. The cost is bounded, however long the sentence. */
int sentence_scorer_score(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence,
                          const ToneSpan *targets, size_t target_count);

/* Scores the sentence that was scored last for other targets. `story` is the same as then. Unless
 * the sentence is too long to be read whole, this takes a small fraction of the time. */
int sentence_scorer_score_again(SentenceScorer *scorer, const ToneStory *story,
                                const ToneSpan *targets, size_t target_count);

/* Whether the sentence holds an entry of the user's lexicons. */
bool sentence_scorer_has_entry(SentenceScorer *scorer, const ToneStory *story, ToneSpan sentence);

/* Scores a plain text (valid UTF-8) as it would a story with that title: the tone_mean_score of all
 * its sentences, or of those that the targets touch. `targets` are parts of `text`, in order. Call
 * sentence_scorer_use_segment again before scoring a stored story. */
int sentence_scorer_score_text(SentenceScorer *scorer, Slice text, const Slice *targets,
                               size_t target_count);

/* The mean of `count` known scores, with halves rounded away from zero. TONE_UNKNOWN if there are
 * none. */
static inline int tone_mean_score(int64_t sum, int64_t count)
{
    return count ? (int)((2 * sum + (sum < 0 ? -count : count)) / (2 * count)) : TONE_UNKNOWN;
}

/* "neg", "neu" or "pos" for a tone from -1 to 1. NULL for NAN. */
const char *tone_label(double tone);
