#include "index/query/storylines/features.h"

#include "base/bitmap.h"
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
    SEEN_BITS = 1024,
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
                           form_tables_get(&matcher->context->form_tables, matcher->segment,
                                           FORM_TABLE_FEATURES, sizeof(TokenFeature))};
}

/* `seen` has a bit for each feature so far, so most new ones need no comparison. */
static void add_once(Features *features, uint64_t *seen, uint32_t hash)
{
    if (G_UNLIKELY(bitmap_get(seen, hash % SEEN_BITS)))
        for (uint32_t i = 0; i < features->count; i++)
            if (features->hashes[i] == hash)
                return;
    bitmap_set(seen, hash % SEEN_BITS);
    features->hashes[features->count++] = hash;
}

static void read_field(const FeatureReader *reader, Slice codes, uint32_t most, uint64_t *seen,
                       Features *features)
{
    const Matcher *matcher = reader->matcher;
    Buffer *decoded = &matcher->context->numbers;
    decoded->length = 0;
    codes.length = MIN(codes.length, (size_t)FIELD_PIECES_MAX * CODE_BYTES_MAX);
    size_t count = codes_decode(matcher->stoppers, matcher->forms.count, codes, decoded);
    const uint32_t *forms = BUFFER_ITEMS(decoded, uint32_t);
    for (size_t i = 0; i < MIN(count, 2 * (size_t)most); i++)
        __builtin_prefetch(&reader->forms[forms[i]]);
    uint32_t end = features->count + most;
    CharacterRun run = {0};
    for (size_t i = 0; i < MIN(count, FIELD_PIECES_MAX) && features->count < end; i++) {
        TokenFeature *piece = &reader->forms[forms[i]];
        if (G_UNLIKELY(piece->role == ROLE_UNKNOWN))
            *piece = classify(words_term(matcher, forms[i]), form_flags(&matcher->forms, forms[i]),
                              matcher->context);
        uint32_t hash = 0;
        if (take_piece(&run, *piece, &hash))
            add_once(features, seen, hash);
    }
}

void feature_reader_read(const FeatureReader *reader, const StoryCodes *codes, Features *features)
{
    G_STATIC_ASSERT(TITLE_FEATURES_MAX + LEAD_FEATURES_MAX == FEATURES_MAX);
    uint64_t seen[SEEN_BITS / BITMAP_WORD_BITS] = {0};
    features->count = 0;
    read_field(reader, codes->title, TITLE_FEATURES_MAX, seen, features);
    features->in_title = features->count;
    read_field(reader, codes->body, LEAD_FEATURES_MAX, seen, features);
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
