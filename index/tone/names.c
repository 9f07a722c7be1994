#include "index/tone/names.h"

/* How a sentence uses capitals, which decides what they tell about a word. */
typedef enum {
    CASING_SENTENCE,
    CASING_LOWER, /* not even the first word has one */
    CASING_TITLE,
    CASING_UPPER,
} Casing;

enum {
    /* Title Case has this many capitalised ordinary words for each one in lower case. */
    TITLE_CAPITALS = 5
};

static Casing casing_of(const ToneTokens *tokens)
{
    const ToneToken *first = NULL;
    size_t counts[SHAPE_GAP + 1] = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        const ToneToken *token = &tokens->items[i];
        bool is_ordinary = token->kind >= TERM_NAME_PART && token->kind <= TERM_NEVER_NAME;
        bool is_first = !first && shape_is_latin(token->shape);
        first = is_first ? token : first;
        counts[token->shape] += is_ordinary && !is_first;
    }
    if (first && first->shape == SHAPE_LOWER)
        return CASING_LOWER;
    if (counts[SHAPE_LOWER] * TITLE_CAPITALS > counts[SHAPE_CAPITAL] + counts[SHAPE_UPPER])
        return CASING_SENTENCE;
    return counts[SHAPE_UPPER] > counts[SHAPE_CAPITAL] + 1 ? CASING_UPPER : CASING_TITLE;
}

/* Whether any word would have a capital here: at the start, or after a colon or a quotation mark.
 */
static bool starts_clause(const ToneTokens *tokens, size_t index)
{
    if (index == 0)
        return true;
    const ToneToken *before = &tokens->items[index - 1];
    return before->shape == SHAPE_GAP &&
           (index == 1 || (before->row != ROW_NONE && before->row != ROW_COMMA));
}

static bool is_capitalised_in_name(const ToneToken *word)
{
    return word->shape != SHAPE_LOWER &&
           (word->kind == TERM_NAME_PART || (word->kind == TERM_WORD && !word->has_tone));
}

/* Whether an ordinary word with a capital is a name. At the start it is one only if the next word
 * is too, as in "Summit Materials". */
static bool capital_marks_name(const ToneTokens *tokens, size_t index)
{
    const ToneToken *word = &tokens->items[index];
    if (!is_capitalised_in_name(word))
        return false;
    return !starts_clause(tokens, index) ||
           (index + 1 < tokens->count && is_capitalised_in_name(word + 1));
}

/* A single capital is an initial, except in "ACME'S" and as the word "A" or "I". */
static bool is_initial(const Piece *pieces, const ToneTokens *tokens, size_t index)
{
    const ToneToken *letter = &tokens->items[index];
    if (letter->kind == TERM_NEGATOR ||
        (index > 0 && piece_is_gap_with(&pieces[letter->begin - 1], GAP_APOSTROPHE)))
        return false;
    return letter->kind != TERM_MINOR ||
           (index + 1 < tokens->count && piece_is_gap_with(&pieces[letter->end], GAP_PERIOD));
}

static bool is_name(const Piece *pieces, const ToneTokens *tokens, size_t index, Casing casing)
{
    const ToneToken *word = &tokens->items[index];
    if (word->kind == TERM_NAME || !shape_is_latin(word->shape))
        return word->kind == TERM_NAME;
    if (word->shape == SHAPE_INITIAL && word->end == word->begin + 1)
        return is_initial(pieces, tokens, index);
    if (word->kind == TERM_ABSENT || word->kind == TERM_LIKELY_NAME)
        return word->shape != SHAPE_LOWER || casing == CASING_LOWER;
    if (word->shape == SHAPE_UPPER && casing != CASING_UPPER)
        return word->kind == TERM_MINOR || is_capitalised_in_name(word);
    return (casing == CASING_SENTENCE || casing == CASING_LOWER) &&
           capital_marks_name(tokens, index);
}

void names_mask(const Piece *pieces, ToneTokens *tokens)
{
    Casing casing = casing_of(tokens);
    for (size_t i = 0; i < tokens->count; i++) {
        ToneToken *token = &tokens->items[i];
        bool is_plain = token->shape == SHAPE_LOWER && token->kind >= TERM_NAME_PART;
        if (is_plain || !shape_is_word(token->shape))
            continue;
        if (is_name(pieces, tokens, i, casing))
            token->row = ROW_NAME;
        else if (token->kind == TERM_ABSENT)
            token->row = ROW_UNKNOWN;
    }
}
