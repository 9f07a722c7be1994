#include "index/query/parse/syntax_hints.h"

#include <glib.h>

static const char LOOKALIKE_MINUS_SIGNS[] = "–—−－";

/* Whether the word is another engine's proximity operator, such as w/5, PRE/5, ONEAR/5 or NEAR5. */
static bool is_foreign_distance(Slice word)
{
    static const char *const OPERATORS[] = {"w/", "pre/", "onear/", "near"};
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
        size_t length = strlen(OPERATORS[i]);
        if (word.length > length && g_ascii_strncasecmp(word.data, OPERATORS[i], length) == 0 &&
            strspn(word.data + length, G_CSET_DIGITS) == word.length - length)
            return true;
    }
    return false;
}

static const char *foreign_syntax(Slice word)
{
    if (word.data[0] == '!')
        return "to leave stories out, write NOT or - instead of !";
    if (word.data[0] == '+' && !g_ascii_isdigit(word.data[1]))
        return "every term is required already; leave out the +";
    if (memchr(word.data, '|', word.length))
        return "write OR, with a space on each side, instead of |";
    if (memmem(word.data, word.length, "&&", 2))
        return "write AND, with a space on each side, instead of &&";
    if (memchr(word.data, '^', word.length))
        return "terms cannot be boosted; leave out the ^ and its number";
    if (slice_equal(word, slice_of("NEAR")))
        return "NEAR needs a distance, as in NEAR/5; quote it to search for the word";
    if (is_foreign_distance(word))
        return "write a NEAR/5 b, or \"a b\"~5 to keep the order";
    if ((word.data[0] == '[' || word.data[0] == '{') &&
        g_str_has_prefix(word.data + word.length, " TO "))
        return "there are no ranges; for times, give --from and --to";
    if (word.data[0] == '%' && !g_ascii_isdigit(word.data[1]))
        return "the wildcard is *, as in *medic*";
    if (word.data[0] == '/' && word.length > 1 && word.data[word.length - 1] == '/')
        return "there are no regular expressions; use * and ?, or quote it";
    return NULL;
}

/* Word processors and input methods replace what was typed with something that looks like it. */
static const char *lookalike_operator(Slice word)
{
    if (word.data[0] == '-' && word.length > 1)
        return "to leave stories out, put the - before the prefix, as in -title:oil";
    if (g_utf8_strchr(LOOKALIKE_MINUS_SIGNS, -1, g_utf8_get_char(word.data)))
        return "to leave stories out, write NOT or a plain - instead of this dash";
    if (slice_equal(word, slice_of("ＡＮＤ")) || slice_equal(word, slice_of("ＯＲ")) ||
        slice_equal(word, slice_of("ＮＯＴ")))
        return "write AND, OR and NOT in half-width letters";
    return NULL;
}

const char *syntax_hint(Slice word)
{
    const char *advice = foreign_syntax(word);
    return advice ? advice : lookalike_operator(word);
}
