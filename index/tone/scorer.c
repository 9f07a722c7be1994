/* Scores sentences from arrays indexed by form. model.h describes the sums. */
#include "index/text/form.h"
#include "index/tone/language.h"
#include "index/tone/model.h"
#include "index/tone/terms.h"

#include <math.h>

typedef float Sums __attribute__((vector_size(16)));

/* Past this a lean or strength changes no score, and its exponential could overflow. */
#define LOGIT_MAX 30.0F

struct ToneScorer {
    const ToneModel *model;
    const Vocabulary *vocabulary;
    Buffer hashes;   /* uint32_t by form */
    Buffer traits;   /* ToneLanes by form */
    Buffer cues;     /* ToneCue by form, then those of the current sentence's phrases */
    Buffer joined;   /* the current sentence as indexes of cues, each phrase being one */
    Buffer evidence; /* float by sentence of the current story: TRAIT_LANGUAGE */
};

typedef struct {
    const uint32_t *forms;
    size_t length;
} Sentence;

ToneScorer *tone_scorer_new(const ToneModel *model, const Vocabulary *vocabulary)
{
    ToneScorer *scorer = g_new0(ToneScorer, 1);
    scorer->model = model;
    scorer->vocabulary = vocabulary;
    return scorer;
}

void tone_scorer_free(ToneScorer *scorer)
{
    if (!scorer)
        return;
    buffer_clear(&scorer->hashes);
    buffer_clear(&scorer->traits);
    buffer_clear(&scorer->cues);
    buffer_clear(&scorer->joined);
    buffer_clear(&scorer->evidence);
    g_free(scorer);
}

static void learn_form(ToneScorer *scorer, uint32_t form, uint8_t flags)
{
    ToneLanes traits = {0};
    ToneCue cue = {.keeps_negation = UINT8_MAX};
    Slice term = flags & FORM_LABEL ? slice_of("") : tone_term(scorer->vocabulary, form);
    uint32_t hash = tone_term_hash(term);
    const ToneEntry *entry = tone_model_find(scorer->model, hash);
    if (entry)
        traits[TRAIT_PREFIX] = (int16_t)entry->traits[TRAIT_PREFIX];
    bool is_listed = entry && entry->cue.is_entry;
    if (is_listed) {
        cue = entry->cue;
        traits[TRAIT_FINANCE] = (int16_t)entry->traits[TRAIT_FINANCE];
    }
    if ((flags & FORM_TOKEN) && !slice_equal(term, slice_of("0"))) {
        traits[TRAIT_WORD] = 1;
        traits[TRAIT_LANGUAGE] =
            (int16_t)language_evidence(vocabulary_spelling(scorer->vocabulary, form),
                                       is_listed ? &entry->traits[TRAIT_LANGUAGE] : NULL);
    }
    BUFFER_PUSH(&scorer->hashes, uint32_t, hash);
    BUFFER_PUSH(&scorer->traits, ToneLanes, traits);
    BUFFER_PUSH(&scorer->cues, ToneCue, cue);
}

static void learn_new_forms(ToneScorer *scorer)
{
    const uint8_t *flags = vocabulary_flags(scorer->vocabulary);
    uint32_t count = vocabulary_form_count(scorer->vocabulary);
    for (uint32_t form = BUFFER_COUNT(&scorer->hashes, uint32_t); form < count; form++)
        learn_form(scorer, form, flags[form]);
}

static Sums widen(ToneLanes lanes)
{
    return __builtin_convertvector(lanes, Sums);
}

static Sums sum_traits(const ToneScorer *scorer, Sentence sentence)
{
    const ToneLanes *traits = BUFFER_ITEMS(&scorer->traits, ToneLanes);
    Sums sums = {0};
    for (size_t begin = 0; begin < sentence.length; begin += TONE_BLOCK) {
        size_t end = MIN(begin + TONE_BLOCK, sentence.length);
        ToneLanes block = {0};
        for (size_t i = begin; i < end; i++)
            block += traits[sentence.forms[i]];
        sums += widen(block);
    }
    return sums;
}

/* The longest phrase at the start of `rest` and its length, or NULL. */
static const ToneEntry *find_phrase(const ToneScorer *scorer, Sentence rest, size_t *length)
{
    const uint32_t *hashes = BUFFER_ITEMS(&scorer->hashes, uint32_t);
    const ToneEntry *longest = NULL;
    uint32_t hash = hashes[rest.forms[0]];
    for (size_t i = 1; i < rest.length; i++) {
        hash = tone_hash_extend(hash, hashes[rest.forms[i]]);
        const ToneEntry *entry = tone_model_find(scorer->model, hash);
        if (entry && entry->cue.is_entry) {
            longest = entry;
            *length = i + 1;
        }
        if (!entry || !entry->traits[TRAIT_PREFIX])
            break;
    }
    return longest;
}

/* Makes one piece of each phrase, which is what a Chinese word is, and adds their evidence. */
static Sentence join_phrases(ToneScorer *scorer, Sentence sentence, Sums *traits)
{
    const uint32_t *hashes = BUFFER_ITEMS(&scorer->hashes, uint32_t);
    const uint32_t *forms = sentence.forms;
    uint32_t *joined = buffer_reserve(&scorer->joined, sentence.length * sizeof *joined);
    size_t count = 0;
    size_t i = 0;
    while (i + 1 < sentence.length) {
        uint32_t start = tone_hash_extend(hashes[forms[i]], hashes[forms[i + 1]]);
        size_t length = 1;
        const ToneEntry *phrase = NULL;
        if (G_UNLIKELY(tone_model_may_have_phrase(scorer->model, start)))
            phrase = find_phrase(scorer, (Sentence){forms + i, sentence.length - i}, &length);
        joined[count++] = phrase ? BUFFER_COUNT(&scorer->cues, ToneCue) : forms[i];
        if (phrase) {
            BUFFER_PUSH(&scorer->cues, ToneCue, phrase->cue);
            (*traits)[TRAIT_LANGUAGE] += (float)phrase->traits[TRAIT_LANGUAGE];
        }
        i += length;
    }
    if (i < sentence.length)
        joined[count++] = forms[i];
    return (Sentence){joined, count};
}

/* The hot loop. Negation and roles are carried by masks, since a branch on them mispredicts. */
static Sums sum_cues(const ToneScorer *scorer, Sentence sentence)
{
    const ToneWeights *weights = scorer->model->weights;
    const ToneCue *cues = BUFFER_ITEMS(&scorer->cues, ToneCue);
    Sums negated_factor;
    memcpy(&negated_factor, weights->negated, sizeof negated_factor);
    Sums sums = {0};
    uint32_t negation = 0;
    uint32_t left_key = 0;
    uint32_t last_role = 0;
    for (size_t begin = 0; begin < sentence.length; begin += TONE_BLOCK) {
        static const ToneLanes masks[2] = {{0, 0, 0, 0}, {-1, -1, -1, -1}};
        size_t end = MIN(begin + TONE_BLOCK, sentence.length);
        ToneLanes all = {0};
        ToneLanes negated = {0};
        for (size_t i = begin; i < end; i++) {
            const ToneCue *cue = &cues[sentence.forms[i]];
            ToneLanes own = cue->weights + weights->roles[last_role][cue->role];
            all += own + weights->pairs[(uint16_t)(left_key * cue->right_key) >> 1];
            negated += own & masks[negation & 1];
            negation = ((negation >> 1) & cue->keeps_negation) | cue->negates;
            last_role = cue->role | (last_role & -(uint32_t)(cue->role == 0));
            left_key = cue->left_key;
        }
        sums += widen(all - negated) + widen(negated) * negated_factor;
    }
    return sums;
}

static float bounded_exp(float logit)
{
    return expf(CLAMP(logit, -LOGIT_MAX, LOGIT_MAX));
}

/* P(positive) - P(negative), where the logits are strength ± lean and neutral's is 0. */
static int8_t score_of(const ToneWeights *weights, Sums sums, float finance_sum, size_t length)
{
    float per_length = 1 / sqrtf((float)length + weights->length_padding);
    Sums biases;
    memcpy(&biases, weights->biases, sizeof biases);
    Sums logits = sums * (weights->unit * per_length) + biases;
    float finance_logit = finance_sum * weights->finance_unit * per_length + weights->finance_bias;
    float finance = 1 / (1 + bounded_exp(-finance_logit));
    float general = 1 - finance;
    float lean = general * logits[LANE_GENERAL_LEAN] + finance * logits[LANE_FINANCE_LEAN];
    float strength =
        general * logits[LANE_GENERAL_STRENGTH] + finance * logits[LANE_FINANCE_STRENGTH];
    float positive = bounded_exp(strength + lean);
    float negative = bounded_exp(strength - lean);
    float score = TONE_SCALE * (positive - negative) / (1 + positive + negative);
    return (int8_t)(score + copysignf(0.5F, score));
}

static int8_t score_sentence(ToneScorer *scorer, Sentence sentence, float *evidence)
{
    Sums traits = sum_traits(scorer, sentence);
    size_t form_cues = scorer->cues.length;
    if (traits[TRAIT_PREFIX] > 0)
        sentence = join_phrases(scorer, sentence, &traits);
    Sums sums = sum_cues(scorer, sentence);
    scorer->cues.length = form_cues;
    *evidence = traits[TRAIT_LANGUAGE];
    if (traits[TRAIT_WORD] == 0)
        return TONE_UNKNOWN;
    return score_of(scorer->model->weights, sums, traits[TRAIT_FINANCE], sentence.length);
}

void tone_scorer_score(ToneScorer *scorer, const uint32_t *forms, const uint32_t *ends,
                       size_t sentence_count, int8_t *scores)
{
    learn_new_forms(scorer);
    float *evidence = buffer_reserve(&scorer->evidence, sentence_count * sizeof *evidence);
    int64_t story_evidence = 0;
    uint32_t begin = 0;
    for (size_t i = 0; i < sentence_count; i++) {
        Sentence sentence = {forms + begin, ends[i] - begin};
        scores[i] = score_sentence(scorer, sentence, &evidence[i]);
        story_evidence += (int64_t)evidence[i];
        begin = ends[i];
    }
    for (size_t i = 0; i < sentence_count; i++) {
        if (!language_is_judged((int64_t)evidence[i], story_evidence))
            scores[i] = TONE_UNKNOWN;
    }
}
