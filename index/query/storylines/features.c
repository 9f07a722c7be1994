#include "index/query/storylines/features.h"

#include "index/query/aggregate/terms/word_kinds.h"
#include "index/query/match/text/words.h"
#include "index/text/analyser.h"

#include <xxhash.h>

enum {
    TITLE_FEATURES_MAX = 32,
    /* This is about two sentences, in which news says what happened. */
    LEAD_FEATURES_MAX = 24,
    FIELD_PIECES_MAX = 160,
    /* Most Chinese words have two characters, and the syllables of Korean and Japanese say about as
     * much. The characters of Thai and its neighbours are letters, so more of them are taken. */
    SYLLABLE_GRAM = 2,
    LETTER_GRAM = 4,
    FIRST_SYLLABIC_CHARACTER = 0x2e80,
    WORK_TOKEN = 500,
};

typedef enum {
    ROLE_UNKNOWN, /* the form has not been looked up yet */
    ROLE_IGNORED,
    ROLE_WORD,
    ROLE_SYLLABLE,
    ROLE_LETTER,
} TokenRole;

struct TokenFeature {
    uint32_t hash;
    uint8_t role; /* a TokenRole */
};

/* The latest consecutive characters of a script without spaces. */
typedef struct {
    uint32_t hashes[LETTER_GRAM]; /* the latest is last */
    size_t length;
} CharacterRun;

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

static TokenFeature classify(Slice term, uint8_t flags, QueryContext *context)
{
    query_context_spend(context, WORK_TOKEN);
    if (flags & FORM_CHARACTER && term.length > 0) {
        gunichar character = g_utf8_get_char_validated(term.data, (gssize)term.length);
        return (TokenFeature){hash_of(term.data, term.length),
                              character >= FIRST_SYLLABIC_CHARACTER ? ROLE_SYLLABLE : ROLE_LETTER};
    }
    if (!(flags & FORM_WORD) || (word_kind(term) != WORD_CONTENT && !is_telling_number(term)))
        return (TokenFeature){.role = ROLE_IGNORED};
    if (!context->stemmer)
        context->stemmer = stemmer_new();
    Slice stem = stemmer_stem(context->stemmer, term);
    return (TokenFeature){hash_of(stem.data, stem.length), ROLE_WORD};
}

/* Takes the next piece of a text. Returns whether a feature ends with it, and sets `hash` if so. */
static bool take_piece(CharacterRun *run, TokenFeature piece, uint32_t *hash)
{
    if (piece.role == ROLE_WORD || piece.role == ROLE_IGNORED) {
        run->length = 0;
        *hash = piece.hash;
        return piece.role == ROLE_WORD;
    }
    memmove(run->hashes, run->hashes + 1, sizeof run->hashes - sizeof *run->hashes);
    run->hashes[LETTER_GRAM - 1] = piece.hash;
    size_t gram = piece.role == ROLE_SYLLABLE ? SYLLABLE_GRAM : LETTER_GRAM;
    *hash = hash_of(run->hashes + LETTER_GRAM - gram, gram * sizeof *run->hashes);
    return ++run->length >= gram;
}

FeatureReader feature_reader_of(Matcher *matcher)
{
    matcher_prepare(matcher);
    return (FeatureReader){matcher,
                           ARENA_ZEROS(matcher->arena, TokenFeature, matcher->forms.count)};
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
    CharacterRun run = {0};
    for (size_t pieces = 0; pieces < FIELD_PIECES_MAX && features->count < end; pieces++) {
        uint32_t form = 0;
        if (!code_take(matcher->stoppers, &codes, &form) || form >= matcher->forms.count)
            return;
        TokenFeature *piece = &reader->forms[form];
        if (G_UNLIKELY(piece->role == ROLE_UNKNOWN))
            *piece = classify(words_term(matcher, form), form_flags(&matcher->forms, form),
                              matcher->context);
        uint32_t hash = 0;
        if (take_piece(&run, *piece, &hash))
            add_once(features, hash);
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

/* A pattern or a fuzzy word stands for no one feature. */
static TokenFeature classify_atom(const Atom *atom, QueryContext *context)
{
    if (atom->kind == ATOM_STEM)
        return (TokenFeature){hash_of(atom->term.data, atom->term.length), ROLE_WORD};
    return atom->kind == ATOM_TERM ? classify(atom->term, analyser_flags(atom->term), context)
                                   : (TokenFeature){.role = ROLE_IGNORED};
}

static void add_node(const QueryNode *node, CountTable *hashes, QueryContext *context)
{
    CharacterRun run = {0};
    for (size_t i = 0; node->kind == NODE_PHRASE && i < node->atom_count; i++) {
        uint32_t hash = 0;
        if (take_piece(&run, classify_atom(&node->atoms[i], context), &hash))
            count_table_add_integer(hashes, hash, context);
    }
    for (size_t i = 0; i < node->child_count; i++)
        add_node(node->children[i], hashes, context);
}

void features_of_selection(const Selection *selection, CountTable *hashes, QueryContext *context)
{
    add_node(selection->query->root, hashes, context);
    if (selection->where)
        add_node(selection->where->root, hashes, context);
}
