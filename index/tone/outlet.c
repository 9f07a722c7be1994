#include "index/tone/outlet.h"

#include "index/tone/language.h"
#include "index/tone/tokens.h"

enum {
    OUTLET_PIECES_MAX = 12,
    ORDINARY_WORDS_MAX = 4,
    FOREIGN_WORDS_MAX = 2, /* as in "Le Journal de la Maison" */
};

/* Whether a token could be part of any outlet's name, whatever its case or meaning: a name, a minor
 * word, or a part of "Investing.com" or "Barron's". */
static bool fits_any_name(Pieces tail, const ToneToken *token)
{
    bool is_attached =
        (token->begin > 0 &&
         piece_is_gap_with(&tail.items[token->begin - 1], GAP_PERIOD | GAP_APOSTROPHE)) ||
        (token->end + 1U < tail.count && piece_is_gap_with(&tail.items[token->end], GAP_PERIOD));
    return is_attached || token->shape == SHAPE_GAP || token->kind <= TERM_NAME ||
           token->kind == TERM_MINOR;
}

static bool is_sentence_case(Pieces title)
{
    for (size_t i = 0; i < title.count; i++)
        if (title.items[i].shape == SHAPE_LOWER && title.items[i].entry.kind == TERM_WORD)
            return true;
    return false;
}

/* Whether a word with a tone reads as the verb of the word before it, because either of them is
 * inflected, as in "Shares Plunge", "Stock Soars" and "Founder Arrested". */
static bool is_predicate(Pieces tail, const ToneToken *token)
{
    if (token->begin == 0)
        return false;
    const Piece *word = &tail.items[token->begin];
    return shape_is_latin(word[-1].shape) && ((word[-1].traits | word->traits) & WORD_INFLECTED);
}

/* Counts the words in lower case that English lacks, other than parts of a web address. */
static size_t count_foreign_words(Pieces tail)
{
    size_t count = 0;
    for (size_t i = 0; i < tail.count; i++)
        count += tail.items[i].shape == SHAPE_LOWER && tail.items[i].evidence < 0 &&
                 (i == 0 || tail.items[i - 1].shape != SHAPE_GAP);
    return count;
}

/* An outlet's name has few ordinary words, and none in lower case. A word with a tone is more
 * likely the title's, as in "Acme Results - Profits Plunge", unless the capitals set a name of
 * several words apart from a title in sentence case, and those words are no clause. */
static bool looks_like_outlet(const ToneModel *model, Pieces title, Pieces tail)
{
    if (count_foreign_words(tail) > FOREIGN_WORDS_MAX)
        return false;
    LanguageTally tally = {0};
    language_tally_add(&tally, tail);
    ToneTokens tokens;
    tokens_join_phrases(model, language_of(tally), tail, &tokens);
    bool stands_apart = tally.other_words > 1 && is_sentence_case(title);
    size_t ordinary_words = 0;
    for (const ToneToken *token = tokens.items; token < tokens.items + tokens.count; token++) {
        if (fits_any_name(tail, token))
            continue;
        bool is_in_name =
            stands_apart && token->shape == SHAPE_CAPITAL && !is_predicate(tail, token);
        if (token->shape == SHAPE_LOWER || (token->has_tone && !is_in_name))
            return false;
        ordinary_words++;
    }
    return ordinary_words <= MIN(title.count, ORDINARY_WORDS_MAX);
}

size_t outlet_trim(const ToneModel *model, Pieces pieces)
{
    /* The search continues after a match, because both the outlet and an aggregator may have added
     * a name. */
    size_t end = pieces.count;
    for (size_t begin = end; begin > 1 && end - begin <= OUTLET_PIECES_MAX; begin--) {
        if (!piece_is_gap_with(&pieces.items[begin - 1], GAP_SEPARATOR))
            continue;
        Pieces title = {pieces.items, begin - 1};
        if (!looks_like_outlet(model, title, (Pieces){pieces.items + begin, end - begin}))
            break;
        end = begin;
    }
    return end;
}
