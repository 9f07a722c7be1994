#include "index/text/analyser.h"

#include "base/json_string.h"
#include "index/seam.h"
#include "index/text/character.h"
#include "index/text/fold.h"
#include "index/text/markup.h"
#include "index/text/number.h"
#include "index/text/scanner.h"
#include "index/text/transliterations.h"

#include <unicode/uchar.h>

enum {
    ABBREVIATION_MAX = 5,
    ASCII_END = 0x80
};

uint32_t analyser_stamp(void)
{
    uint32_t hash = transliterations_hash ^ g_str_hash(U_UNICODE_VERSION);
    return hash << ANALYSER_VERSION_BITS | ANALYSER_VERSION;
}

GArray *analyser_split(Slice text)
{
    g_auto(Scanner) scanner = {0};
    size_t count = scanner_split(&scanner, text, text.length);
    GArray *pieces = g_array_sized_new(FALSE, FALSE, sizeof(Slice), (guint)count);
    for (size_t i = 0; i < count; i++) {
        Slice piece = scanner_piece(text.data, BUFFER_ITEMS(&scanner.starts, uint32_t), i);
        g_array_append_val(pieces, piece);
    }
    return pieces;
}

/* Whether a period after `word` is likely to mark an abbreviation. That covers initials, the last
 * letters of `a.m.`, `e.g.`, `i.e.` and `v.`, and the words that news style abbreviates. */
static bool is_abbreviation(Slice word)
{
    static const char known[][ABBREVIATION_MAX + 1] = {
        "Mr",  "Mrs",  "Ms",    "Dr",  "Prof", "Sen", "Rep", "Gov", "Gen", "Lt",
        "Col", "Sgt",  "Capt",  "Rev", "St",   "Mt",  "Jr",  "Sr",  "Inc", "Co",
        "Ltd", "Corp", "No",    "Rs",  "Jan",  "Feb", "Aug", "Sep", "Oct", "Nov",
        "Dec", "Sept", "Calif", "vs",  "m",    "g",   "e",   "v"};
    if (word.length > ABBREVIATION_MAX)
        return false;
    char padded[ABBREVIATION_MAX + 1] = {0};
    memcpy(padded, word.data, word.length);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (memcmp(known[i], padded, sizeof padded) == 0)
            return true;
    return word.length == 1 && g_ascii_isupper(*word.data);
}

/* A new line or a full-width stop ends a sentence; `.`, `!` and `?` do if a space follows. */
static uint8_t gap_flags(Slice gap)
{
    if (memmem(gap.data, gap.length, TEXT_SEAM, strlen(TEXT_SEAM)))
        return FORM_STOP | FORM_SEAM;
    g_autoptr(GString) text = g_string_new(NULL);
    markup_strip(gap, text);
    size_t stops = 0;
    bool pending = false;
    bool ends = false;
    for (const char *at = text->str; at < text->str + text->len; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool stop = character == '\n' || u_hasBinaryProperty((UChar32)character, UCHAR_S_TERM);
        stops += stop;
        pending = stop || (pending && character != ',');
        ends |= (stop && character >= ASCII_END) || (pending && g_unichar_isspace(character));
    }
    if (!ends)
        return 0;
    return stops == 1 && *text->str == '.' ? FORM_STOP | FORM_PERIOD : FORM_STOP;
}

static uint8_t kind_flags(Slice piece)
{
    if (g_ascii_isalnum(*piece.data))
        return is_abbreviation(piece) ? FORM_WORD | FORM_ABBREVIATION : FORM_WORD;
    switch (character_class(markup_next(piece, &(size_t){0}))) {
    case CHARACTER_SEPARATOR:
        return number_at(piece).length ? FORM_WORD : gap_flags(piece);
    case CHARACTER_LETTER:
    case CHARACTER_DIGIT:
        return FORM_WORD;
    case CHARACTER_UNSPACED:
        return FORM_CHARACTER;
    case CHARACTER_EMOJI:
    case CHARACTER_FLAG:
        return FORM_EMOJI;
    default:
        return gap_flags(piece);
    }
}

uint8_t analyser_flags(Slice piece)
{
    if (!piece.length)
        return 0;
    return kind_flags(piece) | (json_string_needs_escapes(piece) ? FORM_ESCAPED : 0);
}

void analyser_fold(Slice text, GString *out)
{
    size_t from = out->len;
    markup_strip(text, out);
    fold_for_matching(out, from);
    number_normalise(out, from);
}

void analyser_spell(Slice text, GString *out)
{
    size_t from = out->len;
    markup_strip(text, out);
    fold_for_spelling(out, from);
}

void analyser_spell_small(Slice text, GString *out)
{
    size_t from = out->len;
    analyser_spell(text, out);
    g_autofree char *small = g_utf8_strdown(out->str + from, (gssize)(out->len - from));
    g_string_append(g_string_truncate(out, from), small);
}

void analyser_label_term(Label label, GString *out)
{
    g_string_append_c(out, LABEL_MARK);
    g_string_append_len(out, label.name.data, (gssize)label.name.length);
    g_string_append_c(out, LABEL_MARK);
    size_t from = out->len;
    analyser_fold(label.value, out);
    size_t begin = from;
    while (begin < out->len && g_ascii_isspace(out->str[begin]))
        begin++;
    g_string_erase(out, (gssize)from, (gssize)(begin - from));
    while (out->len > from && g_ascii_isspace(out->str[out->len - 1]))
        g_string_truncate(out, out->len - 1);
}

Label analyser_label_of(Slice form_or_term)
{
    const char *end = form_or_term.data + form_or_term.length;
    const char *name = form_or_term.data + (form_or_term.length > 0);
    const char *mark = memchr(name, LABEL_MARK, (size_t)(end - name));
    if (!mark)
        return (Label){{name, 0}, {end, 0}};
    return (Label){{name, (size_t)(mark - name)}, {mark + 1, (size_t)(end - mark - 1)}};
}
