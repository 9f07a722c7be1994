/* Scores sentences from arrays indexed by form. model.h describes the sums. */
#include "index/lanes.h"
#include "index/text/form.h"
#include "index/tone/language.h"
#include "index/tone/model.h"
#include "index/tone/terms.h"

#include <math.h>

typedef float Sums __attribute__((vector_size(16)));

/* Past this a lean or strength changes no score, and its exponential could overflow. */
#define LOGIT_MAX 30.0F

typedef int16_t PieceLanes __attribute__((vector_size(16), aligned(4)));
typedef uint16_t Totals __attribute__((vector_size(16)));

enum {
    TONE_LANES = sizeof(ToneLanes) / sizeof(int16_t),
    BLOCK_PIECES = 64, /* so many cannot overflow a lane: see TONE_WORD_WEIGHT_MAX */
};

/* All that the hot loop needs to know of a form or a phrase, so that it costs one cache miss. */
typedef struct {
    PieceLanes lanes; /* its weights, then its traits */
    uint16_t left_key;
    uint16_t right_key;
    uint8_t role;
    uint8_t negates;
    uint8_t keeps_negation;
    uint8_t flags; /* FormFlags */
} Piece;

/* Running totals from the start of a field to the end of a sentence, or of a block within one. They
 * wrap around, but the difference of two neighbours is exact. */
typedef struct {
    Totals all;        /* as Piece.lanes */
    ToneLanes negated; /* the share of the weights that a negator governs */
    uint32_t pieces;
    uint32_t ends; /* a sentence */
} Mark;

struct ToneScorer {
    const ToneModel *model;
    const Vocabulary *vocabulary;
    Buffer hashes;   /* uint32_t by form */
    Buffer pieces;   /* Piece by form, then those of the current field's phrases */
    Buffer starts;   /* uint32_t: where a phrase may start in the current field */
    Buffer joined;   /* uint32_t: that field as indexes of pieces, each phrase being one */
    Buffer marks;    /* Mark: one of zeros, then one for each of its sentences */
    Buffer evidence; /* int32_t by sentence of the current story: TRAIT_LANGUAGE */
};

typedef struct {
    const uint32_t *forms;
    size_t length;
} Run;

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
    buffer_clear(&scorer->pieces);
    buffer_clear(&scorer->starts);
    buffer_clear(&scorer->marks);
    buffer_clear(&scorer->joined);
    buffer_clear(&scorer->evidence);
    g_free(scorer);
}

static Piece piece_of(const ToneCue *cue, ToneLanes traits, uint8_t flags)
{
    Piece piece = {{0},          cue->left_key,       cue->right_key, cue->role,
                   cue->negates, cue->keeps_negation, flags};
    for (size_t lane = 0; lane < TONE_LANES; lane++) {
        piece.lanes[lane] = cue->weights[lane];
        piece.lanes[TONE_LANES + lane] = traits[lane];
    }
    return piece;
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
    BUFFER_PUSH(&scorer->pieces, Piece, piece_of(&cue, traits, flags));
}

static void learn_new_forms(ToneScorer *scorer)
{
    const uint8_t *flags = vocabulary_flags(scorer->vocabulary);
    uint32_t count = vocabulary_form_count(scorer->vocabulary);
    for (uint32_t form = BUFFER_COUNT(&scorer->hashes, uint32_t); form < count; form++)
        learn_form(scorer, form, flags[form]);
}

/* This first look also brings the pieces into the cache, many at a time. */
ALWAYS_INLINE bool may_hold_phrase(const ToneScorer *scorer, Run field)
{
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    int any = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < field.length; i++)
        any |= pieces[field.forms[i]].lanes[TONE_LANES + TRAIT_PREFIX];
    return any;
}

/* Adds a piece for the longest phrase at the start of `rest`, and returns its length, or 0. A
 * phrase holds no end of a sentence. */
static size_t add_phrase(ToneScorer *scorer, Run rest)
{
    const uint32_t *hashes = BUFFER_ITEMS(&scorer->hashes, uint32_t);
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    const Piece *piece = &pieces[rest.forms[0]];
    PieceLanes sum = piece->lanes;
    uint32_t hash = hashes[rest.forms[0]];
    Piece longest;
    size_t length = 0;
    for (size_t i = 1; i < rest.length && !(i == 1 && (piece->flags & FORM_STOP)); i++) {
        uint8_t previous = piece->flags;
        piece = &pieces[rest.forms[i]];
        sum += piece->lanes;
        hash = tone_hash_extend(hash, hashes[rest.forms[i]]);
        const ToneEntry *entry = tone_model_find(scorer->model, hash);
        if (!entry || form_ends_sentence(previous, piece->flags))
            break;
        if (entry->cue.is_entry) {
            ToneLanes traits = __builtin_shufflevector(sum, sum, 4, 5, 6, 7);
            traits[TRAIT_LANGUAGE] =
                (int16_t)(traits[TRAIT_LANGUAGE] + entry->traits[TRAIT_LANGUAGE]);
            longest = piece_of(&entry->cue, traits, piece->flags & ~FORM_STOP);
            length = i + 1;
        }
        if (!entry->traits[TRAIT_PREFIX])
            break;
    }
    if (length)
        BUFFER_PUSH(&scorer->pieces, Piece, longest);
    return length;
}

/* Lists where a phrase may start, without a branch, and returns how many such places there are. */
ALWAYS_INLINE size_t find_starts(const ToneScorer *scorer, Run field, uint32_t *starts)
{
    const uint32_t *hashes = BUFFER_ITEMS(&scorer->hashes, uint32_t);
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    size_t count = 0;
    for (uint32_t i = 0; i + 1 < field.length; i++) {
        uint32_t two = tone_hash_extend(hashes[field.forms[i]], hashes[field.forms[i + 1]]);
        starts[count] = i;
        count += tone_model_may_have_phrase(scorer->model, two) &
                 pieces[field.forms[i]].lanes[TONE_LANES + TRAIT_PREFIX];
    }
    return count;
}

/* Makes one piece of each phrase, which is what a Chinese word is. */
ALWAYS_INLINE Run join_phrases(ToneScorer *scorer, Run field)
{
    uint32_t *starts = buffer_reserve(&scorer->starts, field.length * sizeof *starts);
    uint32_t *joined = buffer_reserve(&scorer->joined, field.length * sizeof *joined);
    uint32_t *next = joined;
    size_t copied = 0;
    for (size_t i = 0, count = find_starts(scorer, field, starts); i < count; i++) {
        size_t start = starts[i];
        size_t length = start < copied
                            ? 0
                            : add_phrase(scorer, (Run){field.forms + start, field.length - start});
        if (!length)
            continue;
        next = mempcpy(next, field.forms + copied, (start - copied) * sizeof *next);
        *next++ = (uint32_t)BUFFER_COUNT(&scorer->pieces, Piece) - 1;
        copied = start + length;
    }
    next = mempcpy(next, field.forms + copied, (field.length - copied) * sizeof *next);
    return (Run){joined, (size_t)(next - joined)};
}

ALWAYS_INLINE Totals widened(const ToneLanes *weights)
{
    return (Totals)simde_mm_loadl_epi64((const Lanes *)(const void *)weights);
}

/* The hot loop. Negation, roles and the ends of sentences are carried by masks, since a branch on
 * any of them mispredicts. Returns the mark after the last sentence's. */
ALWAYS_INLINE Mark *add_up(const ToneScorer *scorer, Run field, Mark *mark)
{
    static const Totals masks[2] = {{0}, {UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX}};
    const ToneWeights *weights = scorer->model->weights;
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    Totals all = {0};
    Totals negated = {0};
    uint32_t negation = 0;
    uint32_t left_key = 0;
    uint32_t last_role = 0;
    uint8_t previous = 0;
    for (uint32_t i = 0; i < field.length; mark++) {
        uint32_t ends = 0;
        for (size_t block_end = MIN(i + BLOCK_PIECES, field.length); i < block_end; i++) {
            const Piece *piece = &pieces[field.forms[i]];
            Totals own = (Totals)piece->lanes + widened(&weights->roles[last_role][piece->role]);
            all += own + widened(&weights->pairs[(uint16_t)(left_key * piece->right_key) >> 1]);
            negated += own & masks[negation & 1];
            mark += ends;
            ends = form_ends_sentence(previous, piece->flags);
            mark->all = all;
            memcpy(&mark->negated, &negated, sizeof mark->negated);
            mark->pieces = i + 1;
            mark->ends = ends;

            uint32_t goes_on = ends - 1;
            negation = (((negation >> 1) & piece->keeps_negation) | piece->negates) & goes_on;
            last_role = (piece->role | (last_role & -(uint32_t)(piece->role == 0))) & goes_on;
            left_key = piece->left_key & goes_on;
            previous = piece->flags;
        }
    }
    mark[-1].ends = true;
    return mark;
}

ALWAYS_INLINE float bounded_exp(float logit)
{
    return expf(CLAMP(logit, -LOGIT_MAX, LOGIT_MAX));
}

/* P(positive) - P(negative), where the logits are strength ± lean and neutral's is 0. */
ALWAYS_INLINE int8_t score_of(const ToneWeights *weights, Sums sums, float finance_sum,
                              size_t length)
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

/* One sentence's sums. */
typedef struct {
    Sums plain;
    Sums negated;
    Sums traits;
    uint32_t length;
} Sentence;

/* Four lanes from `first` on, as signed numbers. */
ALWAYS_INLINE Sums sums_in(Totals totals, int first)
{
    PieceLanes lanes = (PieceLanes)totals;
    return (Sums){lanes[first], lanes[first + 1], lanes[first + 2], lanes[first + 3]};
}

ALWAYS_INLINE void add_stretch(Sentence *sentence, const Mark *mark)
{
    Totals all = mark->all - mark[-1].all;
    Totals negated = widened(&mark->negated) - widened(&mark[-1].negated);
    sentence->plain += sums_in(all - negated, 0);
    sentence->negated += sums_in(negated, 0);
    sentence->traits += sums_in(all, TONE_LANES);
    sentence->length += mark->pieces - mark[-1].pieces;
}

VECTOR_CLONES static void score_field(ToneScorer *scorer, Run field, Buffer *scores)
{
    if (!field.length)
        return;
    size_t known = scorer->pieces.length;
    if (may_hold_phrase(scorer, field))
        field = join_phrases(scorer, field);
    Mark *marks = buffer_reserve(&scorer->marks, (field.length + 1) * sizeof *marks);
    *marks = (Mark){0};
    const Mark *end = add_up(scorer, field, marks + 1);
    scorer->pieces.length = known;

    const ToneWeights *weights = scorer->model->weights;
    Sums negated_factor;
    memcpy(&negated_factor, weights->negated, sizeof negated_factor);
    for (const Mark *mark = marks + 1; mark < end;) {
        Sentence sentence = {0};
        do
            add_stretch(&sentence, mark);
        while (!mark++->ends);
        int8_t score = score_of(weights, sentence.plain + sentence.negated * negated_factor,
                                sentence.traits[TRAIT_FINANCE], sentence.length);
        BUFFER_PUSH(scores, int8_t, sentence.traits[TRAIT_WORD] > 0 ? score : TONE_UNKNOWN);
        BUFFER_PUSH(&scorer->evidence, int32_t, (int32_t)sentence.traits[TRAIT_LANGUAGE]);
    }
}

void tone_scorer_score(ToneScorer *scorer, const uint32_t *forms, size_t title_count,
                       size_t body_count, Buffer *scores)
{
    learn_new_forms(scorer);
    size_t first = scores->length;
    scorer->evidence.length = 0;
    score_field(scorer, (Run){forms, title_count}, scores);
    score_field(scorer, (Run){forms + title_count, body_count}, scores);

    const int32_t *evidence = BUFFER_ITEMS(&scorer->evidence, int32_t);
    size_t count = scores->length - first;
    int64_t story_evidence = 0;
    for (size_t i = 0; i < count; i++)
        story_evidence += evidence[i];
    for (size_t i = 0; i < count; i++) {
        if (!language_is_judged(evidence[i], story_evidence))
            BUFFER_ITEMS(scores, int8_t)[first + i] = TONE_UNKNOWN;
    }
}
