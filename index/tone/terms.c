#include "index/tone/terms.h"

#include "index/text/form.h"
#include "index/text/markup.h"
#include "index/text/sentences.h"

#include <xxhash.h>

/* A gap's term is the name of the first row that lists any of the gap's characters. */
static const struct {
    const char *name;
    const char *characters;
} marks[] = {
    {"?", "?？"}, {"%", "%％"},    {"!", "!！"},      {":", ":：|"}, {",", ",;，；—–"},
    {"+", "+"},   {"$", "$€£¥₹"},  {"(", "()[]（）"}, {".", ".。…"}, {"\"", "\"“”«»"},
    {"-", "-‐‑"}, {"'", "'’‘`´ʼ"}, {"/", "/&、"},     {"@", "@#"},
};

/* Folding these would lose what the model goes by. The small t of "can't" negates, and the capital
 * of "AT&T" must not. 著 is a simplified character too, in 显著. 関 and 絶 show that a text is
 * Japanese. */
static const char *const unfolded[] = {"T", "著", "関", "絶"};
enum {
    UNFOLDED_BYTES_MAX = 3
};

static Slice gap_term(Slice spelling)
{
    g_autoptr(GString) text = g_string_new(NULL);
    markup_strip(spelling, text);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        for (const char *at = marks[i].characters; *at; at = g_utf8_next_char(at)) {
            if (memmem(text->str, text->len, at, (size_t)(g_utf8_next_char(at) - at)))
                return slice_of(marks[i].name);
        }
    }
    return slice_of("_");
}

Slice tone_term(const Vocabulary *vocabulary, uint32_t form)
{
    Slice spelling = vocabulary_spelling(vocabulary, form);
    if (!(vocabulary_flags(vocabulary)[form] & FORM_TOKEN))
        return gap_term(spelling);
    for (size_t i = 0; spelling.length <= UNFOLDED_BYTES_MAX && i < G_N_ELEMENTS(unfolded); i++)
        if (slice_equal(spelling, slice_of(unfolded[i])))
            return spelling;
    Slice term = vocabulary_term_text(vocabulary, vocabulary_terms(vocabulary)[form]);
    return term.length > 0 && g_ascii_isdigit(term.data[0]) ? slice_of("0") : term;
}

uint32_t tone_term_hash(Slice term)
{
    return (uint32_t)XXH3_64bits(term.data, term.length);
}

void tone_read_text(Vocabulary *vocabulary, Slice text, Buffer *forms, Buffer *ends)
{
    vocabulary_read(vocabulary, text, text.length, forms);
    sentences_find(vocabulary_flags(vocabulary), BUFFER_ITEMS(forms, uint32_t), 0,
                   BUFFER_COUNT(forms, uint32_t), ends);
}
