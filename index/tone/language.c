#include "index/tone/language.h"

#include <glib.h>

enum {
    CHINESE_CHARACTER = 1,
    UNLISTED_WORD = -3,
    ACCENTED_WORD = -4,
    NEVER_A_NAME = -6, /* the evidence of foreign words that no name is spelled like */
    OTHER_SCRIPT = -9,
    STORY_FOR = 8, /* the most that a story can add to one of its sentences, or take from it */
    STORY_AGAINST = -12,
};

static int latin_evidence(Slice spelling, const int8_t *listed)
{
    /* A capital makes "De", "Los" and "Erdoğan" likely to be names. */
    if (!g_unichar_islower(g_utf8_get_char(spelling.data)))
        return listed && (*listed > 0 || *listed <= NEVER_A_NAME) ? *listed / 2 : 0;
    for (size_t i = 0; i < spelling.length; i++) {
        if (!g_ascii_isprint(spelling.data[i]))
            return ACCENTED_WORD;
    }
    return listed ? *listed : UNLISTED_WORD;
}

int language_evidence(Slice spelling, const int8_t *listed)
{
    if (listed && *listed == INT8_MAX)
        return *listed;
    switch (g_unichar_get_script(g_utf8_get_char(spelling.data))) {
    case G_UNICODE_SCRIPT_LATIN:
        return latin_evidence(spelling, listed);
    case G_UNICODE_SCRIPT_HAN:
        return listed ? *listed : CHINESE_CHARACTER;
    case G_UNICODE_SCRIPT_COMMON:
    case G_UNICODE_SCRIPT_INHERITED:
        return 0;
    default:
        return OTHER_SCRIPT;
    }
}

bool language_is_supported(int64_t sentence_evidence, int64_t story_evidence)
{
    return sentence_evidence + CLAMP(story_evidence, STORY_AGAINST, STORY_FOR) >= 0;
}
