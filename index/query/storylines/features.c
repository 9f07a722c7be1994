#include "index/query/storylines/features.h"

#include "index/query/aggregate/terms/word_kinds.h"
#include "index/query/match/text/words.h"

#include <xxhash.h>

enum {
    TITLE_FEATURES_MAX = 32,
    /* About two sentences, in which news says what happened. */
    LEAD_FEATURES_MAX = 24,
    FIELD_PIECES_MAX = 160,
    /* Most Chinese words have two characters, and the syllables of Korean and Japanese say about as
     * much. The characters of Thai and its neighbours are letters, so more of them are taken. */
    SYLLABLE_GRAM = 2,
    LETTER_GRAM = 4,
    FIRST_SYLLABIC_CHARACTER = 0x2e80,
    WORK_FORM = 500,
};

typedef enum {
    ROLE_UNKNOWN,
    ROLE_IGNORED,
    ROLE_WORD,
    ROLE_SYLLABLE,
    ROLE_LETTER,
} FormRole;

/* What one of the segment's forms stands for. It is looked up when the form first occurs. */
struct FormFeature {
    uint32_t hash;
    uint8_t role; /* a FormRole */
};

FeatureReader feature_reader_of(Matcher *matcher)
{
    matcher_prepare(matcher);
    if (!matcher->context->stemmer)
        matcher->context->stemmer = stemmer_new();
    return (FeatureReader){matcher, ARENA_ZEROS(matcher->arena, FormFeature, matcher->forms.count)};
}

static uint32_t hash_of(const void *data, size_t size)
{
    return (uint32_t)XXH3_64bits(data, size);
}

/* A price, a version or a death toll identifies an event, though word_kind leaves it out. */
static bool is_telling_number(Slice term)
{
    return term.length > 1 && g_ascii_isdigit(term.data[0]) &&
           g_ascii_isdigit(term.data[term.length - 1]);
}

static FormFeature look_up_form(const Matcher *matcher, uint32_t form)
{
    uint8_t flags = form_flags(&matcher->forms, form);
    Slice term = words_term(matcher, form);
    query_context_spend(matcher->context, WORK_FORM);
    if (flags & FORM_CHARACTER && term.length > 0) {
        gunichar character = g_utf8_get_char_validated(term.data, (gssize)term.length);
        return (FormFeature){hash_of(term.data, term.length),
                             character >= FIRST_SYLLABIC_CHARACTER ? ROLE_SYLLABLE : ROLE_LETTER};
    }
    if (!(flags & FORM_WORD) || (word_kind(term) != WORD_CONTENT && !is_telling_number(term)))
        return (FormFeature){.role = ROLE_IGNORED};
    Slice stem = stemmer_stem(matcher->context->stemmer, term);
    return (FormFeature){hash_of(stem.data, stem.length), ROLE_WORD};
}

static void add_once(Features *features, uint32_t hash)
{
    bool known = false;
    for (uint32_t i = 0; i < features->count; i++)
        known |= features->hashes[i] == hash;
    features->hashes[features->count] = hash;
    features->count += !known;
}

static void read_field(const FeatureReader *reader, Slice codes, uint32_t most, Features *features)
{
    const Matcher *matcher = reader->matcher;
    uint32_t end = features->count + most;
    uint32_t characters[FIELD_PIECES_MAX]; /* the hashes of the current run of characters */
    size_t run = 0;
    uint32_t form = 0;
    for (size_t pieces = 0; pieces < FIELD_PIECES_MAX && features->count < end; pieces++) {
        if (!code_take(matcher->stoppers, &codes, &form) || form >= matcher->forms.count)
            return;
        FormFeature *feature = &reader->forms[form];
        if (G_UNLIKELY(feature->role == ROLE_UNKNOWN))
            *feature = look_up_form(matcher, form);
        if (feature->role == ROLE_WORD)
            add_once(features, feature->hash);
        if (feature->role == ROLE_WORD || feature->role == ROLE_IGNORED) {
            run = 0;
            continue;
        }
        characters[run++] = feature->hash;
        size_t gram = feature->role == ROLE_SYLLABLE ? SYLLABLE_GRAM : LETTER_GRAM;
        if (run >= gram)
            add_once(features, hash_of(characters + run - gram, gram * sizeof *characters));
    }
}

void feature_reader_read(const FeatureReader *reader, const StoryCodes *codes, Features *features)
{
    G_STATIC_ASSERT(TITLE_FEATURES_MAX + LEAD_FEATURES_MAX == FEATURES_MAX);
    features->count = 0;
    read_field(reader, codes->title, TITLE_FEATURES_MAX, features);
    features->in_title = features->count;
    read_field(reader, codes->body, LEAD_FEATURES_MAX, features);
}
