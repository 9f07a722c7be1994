#include "index/query/parse/quotes.h"

/* Languages disagree on which of these opens and which closes, so any of them closes any other. */
static const char DOUBLE_QUOTES[] = "\"“”„‟＂«»″〝〞〟❝❞";

/* Each of these is closed only by its partner, since titles and quotations nest within others. */
static const gunichar PAIRS[][2] = {
    {u'「', u'」'}, {u'『', u'』'}, {u'｢', u'｣'}, {u'﹁', u'﹂'}, {u'﹃', u'﹄'},
    {u'《', u'》'}, {u'〈', u'〉'}, {u'‹', u'›'}, {u'›', u'‹'},
};

static bool is_double_quote(gunichar character)
{
    return character != 0 && g_utf8_strchr(DOUBLE_QUOTES, -1, character) != NULL;
}

static bool closes(gunichar opening, gunichar character)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++)
        if (PAIRS[i][0] == opening)
            return PAIRS[i][1] == character;
    return is_double_quote(opening) && is_double_quote(character);
}

bool quote_is_mark(gunichar character)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++)
        if (PAIRS[i][0] == character || PAIRS[i][1] == character)
            return true;
    return is_double_quote(character);
}

const char *quote_find_close(const char *open)
{
    const char *at = g_utf8_next_char(open);
    while (*at && !closes(g_utf8_get_char(open), g_utf8_get_char(at)))
        at = g_utf8_next_char(at + (at[0] == '\\' && at[1]));
    return *at ? at : NULL;
}
