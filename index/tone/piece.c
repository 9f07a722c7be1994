#include "index/tone/piece.h"

#include "index/text/analyser.h"
#include "index/text/markup.h"
#include "index/tone/figures.h"
#include "index/tone/language.h"

#include <xxhash.h>

/* A gap counts as the first of these marks that it holds. The network does not see those without a
 * row, but a phrase must have them in the same places to match. */
static const struct {
    gunichar characters[8];
    ToneRow row;
    GapTraits trait;
} marks[] = {
    {U"?？", ROW_QUESTION, 0},
    {U"!！", ROW_EXCLAMATION, 0},
    {U";；", ROW_SEMICOLON, 0},
    {U":：", ROW_COLON, 0},
    {U",，、", ROW_COMMA, 0},
    {U"([（", ROW_OPENING, 0},
    {U")]）", ROW_CLOSING, 0},
    {U"—–|", ROW_DASH, 0},
    {U"\"“”«»", ROW_QUOTE, 0},
    {U"%％", ROW_NONE, GAP_PERCENT},
    {U"$€£¥₹", ROW_NONE, GAP_CURRENCY},
    {U".。…", ROW_NONE, 0},
    {U"-‐‑−", ROW_NONE, 0},
    {U"'’‘`´ʼ", ROW_NONE, GAP_APOSTROPHE},
    {U"/&+", ROW_NONE, 0},
    {U"", ROW_NONE, 0},
};

enum {
    NO_MARK = G_N_ELEMENTS(marks) - 1,
    GAP_CHARACTERS_MAX = 32,
    STEM_LENGTH_MIN = 4,
};

static size_t mark_of(gunichar character)
{
    for (size_t mark = 0; mark < NO_MARK; mark++)
        for (size_t i = 0; i < G_N_ELEMENTS(marks[mark].characters); i++)
            if (marks[mark].characters[i] == character)
                return mark;
    return NO_MARK;
}

/* The sign that a gap's last characters give to a figure after it. */
static GapTraits sign_of(const gunichar *characters, size_t count)
{
    while (count && marks[mark_of(characters[count - 1])].trait == GAP_CURRENCY)
        count--;
    gunichar last = count ? characters[count - 1] : 0;
    if (last == '+')
        return GAP_PLUS;
    if (last == U'−' || (last == '-' && count > 1 && characters[count - 2] != '%'))
        return GAP_MINUS;
    return last == '-' ? GAP_HYPHEN : 0;
}

static bool has_separator(const gunichar *characters, size_t count)
{
    for (size_t i = 1; i + 1 < count; i++) {
        bool is_dash = characters[i] == '-' || marks[mark_of(characters[i])].row == ROW_DASH;
        if (is_dash && characters[i - 1] == ' ' && characters[i + 1] == ' ')
            return true;
    }
    return false;
}

static Piece describe_gap(Slice spelling)
{
    gunichar characters[GAP_CHARACTERS_MAX];
    size_t count = 0;
    size_t first_mark = NO_MARK;
    unsigned traits = 0;
    /* The only letters in a gap are those of the source's name after a title. */
    for (size_t at = 0; count < GAP_CHARACTERS_MAX; count++) {
        gunichar character = characters[count] = markup_next(spelling, &at);
        if (!character || (mark_of(character) == NO_MARK && g_unichar_isalnum(character)))
            break;
        first_mark = MIN(first_mark, mark_of(character));
        traits |= marks[mark_of(character)].trait | (g_unichar_isspace(character) ? GAP_SPACED : 0);
    }
    if (count != 1)
        traits &= ~(unsigned)GAP_APOSTROPHE;
    traits |= sign_of(characters, count) | (characters[0] == '.' ? GAP_PERIOD : 0);
    ToneRow row = marks[first_mark].row;
    if (has_separator(characters, count)) {
        traits |= GAP_SEPARATOR;
        row = row ? row : ROW_DASH;
    }
    return (Piece){.hash = XXH3_64bits(&marks[first_mark].characters[0], sizeof(gunichar)),
                   .entry = {.row = row, .traits = TERM_CONTINUES_PHRASE},
                   .traits = (uint16_t)traits,
                   .shape = SHAPE_GAP};
}

static bool is_ascii_word(Slice spelling)
{
    for (size_t i = 0; i < spelling.length; i++)
        if (!g_ascii_isalpha(spelling.data[i]))
            return false;
    return true;
}

/* Sets `term` to a token's folded spelling. */
static void fold(Slice spelling, GString *term)
{
    g_string_truncate(term, 0);
    /* These two would fold to Chinese characters, but they show that a text is Japanese. */
    bool is_japanese =
        slice_equal(spelling, slice_of("関")) || slice_equal(spelling, slice_of("絶"));
    if (is_japanese || is_ascii_word(spelling))
        g_string_ascii_down(g_string_append_len(term, spelling.data, (gssize)spelling.length));
    else
        analyser_fold(spelling, term);
}

uint64_t piece_hash(Slice spelling, uint8_t flags, GString *scratch)
{
    if (!(flags & FORM_TOKEN))
        return describe_gap(spelling).hash;
    fold(spelling, scratch);
    return XXH3_64bits(scratch->str, scratch->len);
}

static PieceShape shape_of(Slice spelling, const GString *term)
{
    if (!g_ascii_isalnum(*term->str)) {
        GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(term->str));
        if (script != G_UNICODE_SCRIPT_LATIN)
            return script == G_UNICODE_SCRIPT_HAN ? SHAPE_HAN : SHAPE_OTHER;
    }
    size_t capitals = 0;
    size_t small = 0;
    size_t at = 0;
    for (gunichar character; (character = markup_next(spelling, &at));) {
        capitals += g_unichar_isupper(character);
        small += g_unichar_islower(character);
    }
    if (capitals == 0)
        return SHAPE_LOWER;
    return small ? SHAPE_CAPITAL : term->len == 1 ? SHAPE_INITIAL : SHAPE_UPPER;
}

/* The entry of the English word that an unlisted term is an inflection of, or an empty one. */
static TermEntry find_stem(TermTable terms, const GString *term)
{
    static const char *const endings[][2] = {
        {"s", ""},  {"es", ""},  {"ies", "y"}, {"ied", "y"}, {"d", ""},   {"ed", ""},
        {"ly", ""}, {"ing", ""}, {"ing", "e"}, {"s", "d"},   {"s", "ed"}, {"ing", "ed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t ending = strlen(endings[i][0]);
        if (term->len < STEM_LENGTH_MIN + ending || !g_str_has_suffix(term->str, endings[i][0]))
            continue;
        g_autoptr(GString) stem = g_string_new_len(term->str, (gssize)(term->len - ending));
        g_string_append(stem, endings[i][1]);
        TermEntry entry = term_table_find(terms, XXH3_64bits(stem->str, stem->len));
        if (entry.kind == TERM_WORD || entry.kind == TERM_NAME_PART)
            return (TermEntry){.row = entry.row,
                               .kind = entry.kind,
                               .traits = entry.traits & TERM_HAS_TONE,
                               .evidence = entry.evidence > 0};
    }
    return (TermEntry){0};
}

static bool is_inflected(const char *term)
{
    return g_str_has_suffix(term, "ed") ||
           (g_str_has_suffix(term, "s") && !g_str_has_suffix(term, "ss") &&
            !g_str_has_suffix(term, "us") && !g_str_has_suffix(term, "news"));
}

static Piece describe_token(const ToneModel *model, Slice spelling, GString *term)
{
    fold(spelling, term);
    Piece piece = {.hash = XXH3_64bits(term->str, term->len)};
    TermTable english = tone_weights_terms(model->weights[LANGUAGE_ENGLISH]);
    if (figure_read(english, spelling, term->str, &piece))
        return piece;
    piece.shape = shape_of(spelling, term);
    piece.entry = term_table_find(
        piece.shape == SHAPE_HAN ? tone_weights_terms(model->weights[LANGUAGE_CHINESE]) : english,
        piece.hash);
    if (!piece.entry.check && shape_is_latin(piece.shape))
        piece.entry = find_stem(english, term);
    piece.traits = is_inflected(term->str) ? WORD_INFLECTED : 0;
    piece.evidence = language_evidence(&piece, spelling);
    return piece;
}

Piece piece_describe(const ToneModel *model, Slice spelling, uint8_t flags, GString *scratch)
{
    Piece piece =
        flags & FORM_TOKEN ? describe_token(model, spelling, scratch) : describe_gap(spelling);
    piece.flags = flags;
    piece.in_lexicon = term_table_find(model->lexicon, piece.hash).check != 0;
    return piece;
}
