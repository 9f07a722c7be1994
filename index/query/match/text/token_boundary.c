#include "index/query/match/text/token_boundary.h"

#include "index/query/match/text/words.h"
#include "index/query/parse/phrase.h"
#include "index/text/analyser.h"

enum {
    /* How many characters on each side the word breaker is given. Words are far shorter than this,
     * and a text without punctuation would otherwise be read whole for each match. */
    WORD_CONTEXT = 48,
    WORK_CHARACTER = 100,
};

/* Returns the folded gap on one side of a token, or an empty string if there is none. It is valid
 * until the next call. */
static const char *gap_beside(Matcher *matcher, Span field, Span token, bool after)
{
    if (after ? token.end >= field.end : token.begin <= field.begin)
        return "";
    Span piece =
        after ? piece_after(matcher, field, token.end) : piece_before(matcher, field, token.begin);
    if (piece_flags(matcher, piece) & FORM_TOKEN)
        return "";
    Slice spelling = form_spelling(&matcher->forms, piece_form(matcher, piece));
    GString *gap = g_string_truncate(matcher->context->text, 0);
    if (query_context_spend(matcher->context, spelling.length * WORK_STEP))
        analyser_fold(spelling, gap);
    return gap->str;
}

static bool holds_symbols(const char *gap, const char *wanted)
{
    g_autoptr(GString) symbols = g_string_new(NULL);
    phrase_symbols(gap, symbols);
    return strstr(symbols->str, wanted) != NULL;
}

/* Follows the characters of an unspaced script from `edge` in one direction, and returns where they
 * end. */
static const char *run_edge(const Matcher *matcher, Span field, const char *edge, bool forward)
{
    for (int i = 0; i < WORD_CONTEXT && edge != (forward ? field.end : field.begin); i++) {
        Span piece =
            forward ? piece_after(matcher, field, edge) : piece_before(matcher, field, edge);
        if (!(piece_flags(matcher, piece) & FORM_CHARACTER))
            break;
        edge = forward ? piece.end : piece.begin;
    }
    return edge;
}

static void append_characters(const Matcher *matcher, Span run, GString *out)
{
    for (Span piece = {run.begin, run.begin}; piece.end < run.end;) {
        piece = piece_after(matcher, run, piece.end);
        Slice text = words_character(matcher, piece_form(matcher, piece));
        g_string_append_len(out, text.data, (gssize)text.length);
    }
}

static bool is_word_edge(Matcher *matcher, Span field, const char *place)
{
    Span run = {run_edge(matcher, field, place, false), run_edge(matcher, field, place, true)};
    if (run.begin == place || run.end == place)
        return true;
    GString *text = g_string_truncate(matcher->context->text, 0);
    append_characters(matcher, (Span){run.begin, place}, text);
    size_t offset = text->len;
    append_characters(matcher, (Span){place, run.end}, text);

    WordBreaker *breaker = query_context_word_breaker(matcher->context);
    if (!query_context_spend(matcher->context, text->len * WORK_CHARACTER))
        return false;
    word_breaker_start(breaker, (Slice){text->str, text->len});
    size_t edge = 0;
    while (edge < offset)
        edge = word_breaker_next(breaker);
    return edge == offset;
}

bool token_boundaries_match(Matcher *matcher, const Atom *atom, Span field, Span token)
{
    matcher_prepare(matcher);
    const char *gap = gap_beside(matcher, field, token, false);
    if (atom->join == (*gap ? JOIN_TOUCHING : JOIN_APART))
        return false;
    if (atom->between && !holds_symbols(gap, atom->between))
        return false;
    if (atom->before && !g_str_has_suffix(gap, atom->before))
        return false;
    if (atom->after && !g_str_has_prefix(gap_beside(matcher, field, token, true), atom->after))
        return false;
    return (!atom->starts_word || is_word_edge(matcher, field, token.begin)) &&
           (!atom->ends_word || is_word_edge(matcher, field, token.end));
}
