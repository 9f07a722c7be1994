/* Scores sentences, using arrays indexed by form. model.h describes the model. */
#include "base/lanes.h"
#include "index/text/form.h"
#include "index/tone/language.h"
#include "index/tone/model.h"
#include "index/tone/terms.h"

#include <math.h>

typedef float Sums __attribute__((vector_size(16)));
typedef int32_t IntegerSums __attribute__((vector_size(16)));

/* Past this a lean or strength changes no score, and its exponential could overflow. */
#define LOGIT_MAX 30.0F

typedef int16_t PieceLanes __attribute__((vector_size(16), aligned(4)));
typedef uint16_t Totals __attribute__((vector_size(16)));

enum {
    TONE_LANES = sizeof(ToneLanes) / sizeof(int16_t),
    BLOCK_PIECES = 64, /* this many cannot overflow a lane: see TONE_WORD_WEIGHT_MAX */
};

/* Everything that scoring needs about a form or a phrase, kept together so that it costs one cache
 * miss. */
typedef struct {
    PieceLanes lanes; /* its weights, then its traits */
    uint16_t left_key;
    uint16_t right_key;
    uint8_t is_event; /* it has a role, negates, or may end a sentence */
    uint8_t role;
    uint8_t flags; /* FormFlags */
    bool negates : 1;
    bool keeps_negation : 1;
} Piece;

/* A sentence of the current field. */
typedef struct {
    Sums adjustment; /* what roles and negation add to its pieces' weights */
    uint32_t end;
} Sentence;

struct ToneScorer {
    const ToneModel *model;
    const Vocabulary *vocabulary;
    Buffer hashes; /* uint32_t by form */
    Buffer pieces; /* Piece by form, then those of the current field's phrases */
    Buffer starts; /* uint32_t: where a phrase may start in the current field */
    Buffer joined; /* uint32_t: the current field as indexes of pieces, phrases merged */
    Buffer totals; /* Totals: prefix sums over the current field, which may wrap around */
    Buffer events; /* uint32_t: the positions of the pieces that have is_event set */
    Buffer sentences;
    bool had_phrases; /* the previous field had a piece that may start a phrase */
    Buffer evidence;  /* int32_t by sentence of the current story: TRAIT_LANGUAGE */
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
    buffer_clear(&scorer->totals);
    buffer_clear(&scorer->events);
    buffer_clear(&scorer->sentences);
    buffer_clear(&scorer->joined);
    buffer_clear(&scorer->evidence);
    g_free(scorer);
}

static Piece piece_of(const ToneCue *cue, ToneLanes traits, uint8_t flags)
{
    Piece piece = {.left_key = cue->left_key,
                   .right_key = cue->right_key,
                   .is_event = cue->role || cue->negates || (flags & FORM_STOP),
                   .role = cue->role,
                   .flags = flags,
                   .negates = cue->negates != 0,
                   .keeps_negation = cue->keeps_negation != 0};
    for (size_t lane = 0; lane < TONE_LANES; lane++) {
        piece.lanes[lane] = cue->weights[lane];
        piece.lanes[TONE_LANES + lane] = traits[lane];
    }
    return piece;
}

static Slice term_of(const ToneScorer *scorer, uint32_t form, uint8_t flags)
{
    return flags & FORM_LABEL ? slice_of("") : tone_term(scorer->vocabulary, form);
}

static void cache_form(ToneScorer *scorer, uint32_t form, uint8_t flags)
{
    ToneLanes traits = {0};
    ToneCue cue = {.keeps_negation = UINT8_MAX};
    uint32_t hash = BUFFER_ITEMS(&scorer->hashes, uint32_t)[form];
    const ToneEntry *entry = tone_model_find(scorer->model, hash);
    if (entry)
        traits[TRAIT_PREFIX] = (int16_t)entry->traits[TRAIT_PREFIX];
    bool is_listed = entry && entry->cue.is_entry;
    if (is_listed) {
        cue = entry->cue;
        traits[TRAIT_FINANCE] = (int16_t)entry->traits[TRAIT_FINANCE];
    }
    if ((flags & FORM_TOKEN) && !slice_equal(term_of(scorer, form, flags), slice_of("0"))) {
        traits[TRAIT_WORD] = 1;
        traits[TRAIT_LANGUAGE] =
            (int16_t)language_evidence(vocabulary_spelling(scorer->vocabulary, form),
                                       is_listed ? &entry->traits[TRAIT_LANGUAGE] : NULL);
    }
    BUFFER_PUSH(&scorer->pieces, Piece, piece_of(&cue, traits, flags));
}

static void cache_new_forms(ToneScorer *scorer)
{
    const uint8_t *flags = vocabulary_flags(scorer->vocabulary);
    uint32_t count = vocabulary_form_count(scorer->vocabulary);
    uint32_t first = BUFFER_COUNT(&scorer->hashes, uint32_t);
    /* The model's table is seldom in the cache, so all the slots are fetched before any is read. */
    for (uint32_t form = first; form < count; form++) {
        uint32_t hash = tone_term_hash(term_of(scorer, form, flags[form]));
        BUFFER_PUSH(&scorer->hashes, uint32_t, hash);
        __builtin_prefetch(&scorer->model->slots[tone_home_slot(hash, scorer->model->slot_count)]);
    }
    for (uint32_t form = first; form < count; form++)
        cache_form(scorer, form, flags[form]);
}

/* Adds a Piece for the longest phrase at the start of `rest`, and returns the phrase's length, or 0
 * if there is none. A phrase never crosses the end of a sentence. */
static size_t add_phrase(ToneScorer *scorer, Run rest)
{
    const uint32_t *hashes = BUFFER_ITEMS(&scorer->hashes, uint32_t);
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    const Piece *piece = &pieces[rest.forms[0]];
    /* If the first piece starts no phrase, a match in the table could only be a hash collision. */
    if (!piece->lanes[TONE_LANES + TRAIT_PREFIX] || (piece->flags & FORM_STOP))
        return 0;
    PieceLanes sum = piece->lanes;
    uint32_t hash = hashes[rest.forms[0]];
    Piece longest;
    size_t length = 0;
    for (size_t i = 1; i < rest.length; i++) {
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
    const ToneModel model = *scorer->model;
    size_t count = 0;
    uint32_t previous = hashes[field.forms[0]];
#pragma GCC unroll 2
    for (size_t i = 1; i < field.length; i++) {
        uint32_t hash = hashes[field.forms[i]];
        starts[count] = (uint32_t)i - 1;
        count += tone_model_may_have_phrase(&model, tone_hash_extend(previous, hash));
        previous = hash;
    }
    return count;
}

/* Replaces each phrase by a single piece. A Chinese word is a phrase of characters. */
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

/* Four lanes from `first` on, as signed numbers. */
ALWAYS_INLINE Sums sums_in(Totals totals, int first)
{
    PieceLanes lanes = (PieceLanes)totals;
    return __builtin_convertvector(
        ((IntegerSums){lanes[first], lanes[first + 1], lanes[first + 2], lanes[first + 3]}), Sums);
}

ALWAYS_INLINE Totals pair_weights(const ToneWeights *weights, uint32_t left_key, const Piece *right)
{
    return widened(&weights->pairs[(uint16_t)(left_key * right->right_key) >> 1]);
}

/* The hot loop. It computes prefix sums of the weights of all pieces and pairs, and lists the few
 * pieces that are events. Returns whether any piece may start a phrase. */
ALWAYS_INLINE bool add_up(ToneScorer *scorer, Run field)
{
    const ToneWeights *weights = scorer->model->weights;
    const Piece *pieces = BUFFER_ITEMS(&scorer->pieces, Piece);
    scorer->events.length = 0;
    Totals *totals = buffer_reserve(&scorer->totals, (field.length + 1) * sizeof *totals);
    uint32_t *events = buffer_reserve(&scorer->events, field.length * sizeof *events);
    Totals total = totals[0] = (Totals){0};
    Totals any = {0};
    size_t count = 0;
    uint32_t left_key = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < field.length; i++) {
        const Piece *piece = &pieces[field.forms[i]];
        any |= (Totals)piece->lanes;
        total += (Totals)piece->lanes + pair_weights(weights, left_key, piece);
        left_key = piece->left_key;
        size_t is_event = piece->is_event;
        totals[i + 1] = total;
        events[count] = (uint32_t)i;
        count += is_event;
    }
    scorer->events.length = count * sizeof *events;
    return any[TONE_LANES + TRAIT_PREFIX];
}

ALWAYS_INLINE const Piece *piece_at(const ToneScorer *scorer, Run field, size_t place)
{
    return &BUFFER_ITEMS(&scorer->pieces, Piece)[field.forms[place]];
}

ALWAYS_INLINE bool ends_sentence(const ToneScorer *scorer, Run field, size_t place)
{
    /* The first piece serves as its own predecessor. That is harmless, because a stop is never an
     * abbreviation. */
    return form_ends_sentence(piece_at(scorer, field, place - (place > 0))->flags,
                              piece_at(scorer, field, place)->flags);
}

/* Returns the summed weights of the pieces that a negator governs, and advances `*until` past them.
 * Pieces before `*until` are left out, since an earlier negator has covered them. */
static Sums negated_weights(const ToneScorer *scorer, Run field, size_t negator, size_t *until)
{
    Totals governed = {0};
    size_t end = MIN(negator + 1 + __builtin_popcount(TONE_NEGATION_REACH), field.length);
    for (size_t place = negator + 1; place < end; place++) {
        const Piece *piece = piece_at(scorer, field, place);
        if (place >= *until) {
            governed += (Totals)piece->lanes;
            *until = place + 1;
        }
        if (!piece->keeps_negation || ends_sentence(scorer, field, place))
            break;
    }
    return sums_in(governed, 0);
}

/* Applies roles and negation at each event, and returns the number of sentences. The last role and
 * the ends of sentences are handled with bit masks, because branches on them would be
 * mispredicted. */
ALWAYS_INLINE size_t follow_events(ToneScorer *scorer, Run field)
{
    const ToneWeights *weights = scorer->model->weights;
    const uint32_t *events = BUFFER_ITEMS(&scorer->events, uint32_t);
    size_t event_count = BUFFER_COUNT(&scorer->events, uint32_t);
    Sentence *first = buffer_reserve(&scorer->sentences, (event_count + 1) * sizeof *first);
    Sums factors[2] = {{1, 1, 1, 1}};
    memcpy(&factors[true], weights->negated, sizeof *factors);
    Sentence *sentence = first;
    Sums adjustment = {0};
    uint32_t last_role = 0;
    size_t negated_until = 0;
    for (size_t i = 0; i < event_count; i++) {
        size_t place = events[i];
        const Piece *piece = piece_at(scorer, field, place);
        uint32_t ends = ends_sentence(scorer, field, place);
        adjustment += sums_in(widened(&weights->roles[last_role][piece->role]), 0) *
                      factors[place < negated_until];
        if (G_UNLIKELY(piece->negates) && !ends)
            adjustment +=
                negated_weights(scorer, field, place, &negated_until) * (factors[true] - 1);
        *sentence = (Sentence){adjustment, (uint32_t)place + 1};
        sentence += ends;
        adjustment = (Sums)((IntegerSums)adjustment & (int32_t)(ends - 1));
        last_role = (piece->role | (last_role & -(uint32_t)(piece->role == 0))) & (ends - 1);
    }
    bool is_closed = sentence > first && sentence[-1].end == field.length;
    *sentence = (Sentence){adjustment, (uint32_t)field.length};
    return (size_t)(sentence - first) + !is_closed;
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

ALWAYS_INLINE void score_sentence(ToneScorer *scorer, Run field, size_t begin, Sentence sentence,
                                  Buffer *scores)
{
    const ToneWeights *weights = scorer->model->weights;
    const Totals *totals = BUFFER_ITEMS(&scorer->totals, Totals);
    /* The prefix sums include the pair that straddles the sentence's start, so it is subtracted. */
    uint32_t left_key = begin ? piece_at(scorer, field, begin - 1)->left_key : 0;
    Sums sums = sentence.adjustment -
                sums_in(pair_weights(weights, left_key, piece_at(scorer, field, begin)), 0);
    Sums traits = {0};
    for (size_t at = begin; at < sentence.end; at += BLOCK_PIECES) {
        Totals block = totals[MIN(at + BLOCK_PIECES, sentence.end)] - totals[at];
        sums += sums_in(block, 0);
        traits += sums_in(block, TONE_LANES);
    }
    int8_t score = score_of(weights, sums, traits[TRAIT_FINANCE], sentence.end - begin);
    BUFFER_PUSH(scores, int8_t, traits[TRAIT_WORD] > 0 ? score : TONE_UNKNOWN);
    BUFFER_PUSH(&scorer->evidence, int32_t, (int32_t)traits[TRAIT_LANGUAGE]);
}

VECTOR_CLONES static void score_field(ToneScorer *scorer, Run field, Buffer *scores)
{
    if (!field.length)
        return;
    size_t known = scorer->pieces.length;
    /* Most English text has no phrases, and most Chinese text has many. If the previous field had
     * some, the attempt to sum without joining phrases is skipped. */
    if (scorer->had_phrases || add_up(scorer, field)) {
        field = join_phrases(scorer, field);
        scorer->had_phrases = add_up(scorer, field);
    }
    size_t count = follow_events(scorer, field);
    const Sentence *sentences = BUFFER_ITEMS(&scorer->sentences, Sentence);
    for (size_t i = 0; i < count; i++)
        score_sentence(scorer, field, i ? sentences[i - 1].end : 0, sentences[i], scores);
    scorer->pieces.length = known;
}

void tone_scorer_score(ToneScorer *scorer, const uint32_t *forms, size_t title_count,
                       size_t body_count, Buffer *scores)
{
    cache_new_forms(scorer);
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
        if (!language_is_supported(evidence[i], story_evidence))
            BUFFER_ITEMS(scores, int8_t)[first + i] = TONE_UNKNOWN;
    }
}
