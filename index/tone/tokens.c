#include "index/tone/tokens.h"

#include "index/tone/figures.h"
#include "index/tone/names.h"

enum {
    NEGATION_REACH = 4
};

typedef struct {
    TermEntry entry;
    size_t length; /* in pieces; 0 if nothing matched */
} Match;

/* The longest entry among the pieces [begin, end) that starts at `begin`, whose own entry is
 * `first`. */
static Match longest_match(TermTable table, TermEntry first, const Piece *pieces, size_t begin,
                           size_t end)
{
    Match longest = {first, first.kind != TERM_ABSENT};
    uint64_t hash = pieces[begin].hash;
    TermEntry entry = first;
    for (size_t i = begin + 1; i < end && (entry.traits & TERM_STARTS_PHRASE); i++) {
        hash = term_hash_extend(hash, pieces[i].hash);
        entry = term_table_find(table, hash);
        if (entry.kind != TERM_ABSENT)
            longest = (Match){entry, i + 1 - begin};
    }
    return longest;
}

static Match lexicon_match(const ToneModel *model, Pieces pieces, size_t begin)
{
    if (!pieces.items[begin].in_lexicon)
        return (Match){0};
    TermEntry first = term_table_find(model->lexicon, pieces.items[begin].hash);
    return longest_match(model->lexicon, first, pieces.items, begin, pieces.count);
}

/* Whether a lexicon's entry prevails over a built-in phrase that overlaps it. A single Chinese
 * character does not, since within a word it seldom means what it does alone. */
static bool prevails(Match match, const Piece *first)
{
    return match.length > (first->shape == SHAPE_HAN);
}

/* Where the first prevailing entry from `begin` on starts, or the number of pieces. */
static size_t next_lexicon_entry(const ToneModel *model, Pieces pieces, size_t begin)
{
    while (begin < pieces.count &&
           !prevails(lexicon_match(model, pieces, begin), &pieces.items[begin]))
        begin++;
    return begin;
}

static ToneToken token_of(TermEntry entry, const Piece *first, size_t begin, size_t length)
{
    return (ToneToken){.row = entry.row,
                       .begin = (uint8_t)begin,
                       .end = (uint8_t)(begin + length),
                       .kind = entry.kind,
                       .shape = first->shape,
                       .has_tone = entry.traits & TERM_HAS_TONE};
}

/* The token that starts at `begin` and ends by `end`. */
static ToneToken built_in_token(const ToneModel *model, Language language, const Piece *pieces,
                                size_t begin, size_t end)
{
    const Piece *first = &pieces[begin];
    if (first->shape == SHAPE_FIGURE)
        return token_of((TermEntry){.kind = TERM_NEVER_NAME}, first, begin, 1);
    /* A word of the other language has no row in this network. */
    if (first->shape != SHAPE_GAP && (first->shape == SHAPE_HAN) != (language == LANGUAGE_CHINESE))
        return token_of((TermEntry){.kind = TERM_NAME}, first, begin, 1);
    const Piece *second = first + 1;
    if (!(first->entry.traits & TERM_STARTS_PHRASE) || begin + 1 >= end ||
        (second->shape != SHAPE_FIGURE && !(second->entry.traits & TERM_CONTINUES_PHRASE)))
        return token_of(first->entry, first, begin, 1);
    TermTable terms = tone_weights_terms(model->weights[language]);
    Match match = longest_match(terms, first->entry, pieces, begin, end);
    return token_of(match.entry, first, begin, MAX(match.length, 1));
}

static ToneToken lexicon_token(const ToneWeights *weights, Match match, size_t begin)
{
    bool negates = match.entry.kind == TERM_NEGATOR;
    return (ToneToken){.row = negates ? (uint16_t)weights->negator_row : ROW_UNKNOWN,
                       .begin = (uint8_t)begin,
                       .end = (uint8_t)(begin + match.length),
                       .kind = negates ? TERM_NEGATOR : TERM_NEVER_NAME,
                       .shape = SHAPE_OTHER,
                       .has_tone = true,
                       .lexicon_z = match.entry.z};
}

void tokens_join_phrases(const ToneModel *model, Language language, Pieces pieces,
                         ToneTokens *tokens)
{
    size_t next_entry = tone_model_has_lexicon(model) ? 0 : pieces.count;
    size_t count = 0;
    tokens->has_lexicon_entry = false;
    for (size_t at = 0; at < pieces.count;) {
        if (next_entry <= at)
            next_entry = next_lexicon_entry(model, pieces, at);
        ToneToken token = built_in_token(model, language, pieces.items, at, next_entry);
        Match match = token.end == at + 1 ? lexicon_match(model, pieces, at) : (Match){0};
        if (match.length) {
            token = lexicon_token(model->weights[language], match, at);
            tokens->has_lexicon_entry = true;
        }
        tokens->items[count++] = token;
        at = token.end;
    }
    tokens->count = count;
}

/* A negator reverses the entries among the next few words, up to the end of its clause. */
static int sum_lexicon_entries(const ToneTokens *tokens)
{
    int sum = 0;
    int reach = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        const ToneToken *token = &tokens->items[i];
        sum += reach > 0 ? -token->lexicon_z : token->lexicon_z;
        if (token->shape != SHAPE_GAP)
            reach = token->kind == TERM_NEGATOR ? NEGATION_REACH : reach - 1;
        else if (token->row != ROW_NONE && token->row != ROW_QUOTE)
            reach = 0;
    }
    return sum;
}

/* Drops the gaps that have no row, and makes one token of each run of names. Of the marks at the
 * end only `?` and `!` stay, so that a title reads the same whatever follows it. */
static void compact(ToneTokens *tokens)
{
    ToneToken *items = tokens->items;
    size_t count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        if (items[i].row == ROW_NAME && count && items[count - 1].row == ROW_NAME) {
            items[count - 1].end = items[i].end;
        } else {
            items[count] = items[i];
            count += items[i].row != ROW_NONE;
        }
    }
    while (count && items[count - 1].shape == SHAPE_GAP && items[count - 1].row != ROW_QUESTION &&
           items[count - 1].row != ROW_EXCLAMATION)
        count--;
    tokens->count = count;
}

void tokens_read(const ToneModel *model, Language language, Pieces pieces, ToneTokens *tokens)
{
    tokens_join_phrases(model, language, pieces, tokens);
    tokens->lexicon_z = tokens->has_lexicon_entry ? sum_lexicon_entries(tokens) : 0;
    figures_classify(pieces.items, tokens);
    names_mask(pieces.items, tokens);
    compact(tokens);
}
