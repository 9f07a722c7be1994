#include "index/tone/language.h"

/* The evidence of listed words comes from training/lexicons/languages.txt, on the same scale. */
enum {
    UNLISTED_CHARACTER = 2,
    UNLISTED_NAME = -1,
    ACCENTED_NAME = -2,
    PARTICLE = -4, /* a foreign word that also stands within names, as in "Rio de Janeiro" */
    UNLISTED_WORD = -5,
    ACCENTED_WORD = -8,
    OTHER_SCRIPT = -18,
    SHORT_WORDS_MAX = 4,
    SHORT_ALLOWANCE = 3,
    STORY_FOR = 16, /* the most that a story can add to one of its sentences, or take from it */
    STORY_AGAINST = -24,
};

static bool is_ascii(Slice spelling)
{
    for (size_t i = 0; i < spelling.length; i++)
        if (!g_ascii_isprint(spelling.data[i]))
            return false;
    return true;
}

/* Whether a rare word has an ending that few other languages use. */
static bool ends_as_english(Slice spelling)
{
    static const char *const endings[] = {"ed",   "ly",  "ic",  "ics",  "ity",  "ous",
                                          "ness", "ful", "ism", "tors", "ings", "gy"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t length = strlen(endings[i]);
        if (spelling.length > 2 * length &&
            memcmp(spelling.data + spelling.length - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

static int latin_evidence(const Piece *word, Slice spelling)
{
    int listed = (int)word->entry.evidence;
    bool is_listed = word->entry.kind != TERM_ABSENT || listed != 0;
    if (word->shape == SHAPE_LOWER) {
        if (!is_ascii(spelling))
            return listed > 0 ? UNLISTED_NAME : ACCENTED_WORD;
        return is_listed ? listed : ends_as_english(spelling) ? 0 : UNLISTED_WORD;
    }
    if (!is_ascii(spelling) && word->entry.kind != TERM_NAME)
        return ACCENTED_NAME;
    if (!is_listed)
        return UNLISTED_NAME;
    /* A capital makes "De" and "Los" likely to be parts of names. */
    return listed == PARTICLE ? UNLISTED_NAME : listed < 0 ? listed / 2 : listed;
}

int8_t language_evidence(const Piece *word, Slice spelling)
{
    if (shape_is_latin(word->shape))
        return (int8_t)latin_evidence(word, spelling);
    if (word->shape == SHAPE_HAN)
        return (int8_t)(word->entry.evidence ? word->entry.evidence : UNLISTED_CHARACTER);
    GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(spelling.data));
    bool is_symbol = script == G_UNICODE_SCRIPT_COMMON || script == G_UNICODE_SCRIPT_INHERITED;
    return is_symbol ? 0 : OTHER_SCRIPT;
}

static bool is_particle_in_name(Pieces pieces, size_t index)
{
    const Piece *word = &pieces.items[index];
    return word->evidence == PARTICLE && word->shape == SHAPE_LOWER && index + 1 < pieces.count &&
           (word[1].shape == SHAPE_CAPITAL || word[1].evidence == PARTICLE) && index > 0 &&
           (word[-1].shape == SHAPE_CAPITAL || word[-1].evidence == PARTICLE);
}

void language_tally_add(LanguageTally *tally, Pieces pieces)
{
    for (size_t i = 0; i < pieces.count; i++) {
        const Piece *piece = &pieces.items[i];
        tally->evidence += is_particle_in_name(pieces, i) ? 0 : piece->evidence;
        tally->has_known_word |= piece->evidence > 0;
        tally->han_characters += piece->shape == SHAPE_HAN;
        tally->other_words += shape_is_word(piece->shape) && piece->shape != SHAPE_HAN;
    }
}

/* In a very short headline, one rare word must not outweigh the rest. */
static int evidence_of(LanguageTally text)
{
    bool is_short = text.han_characters == 0 && text.other_words <= SHORT_WORDS_MAX;
    return text.evidence + (is_short && text.has_known_word ? SHORT_ALLOWANCE : 0);
}

bool language_is_doubtful(LanguageTally sentence)
{
    return evidence_of(sentence) + STORY_AGAINST < 0 && evidence_of(sentence) + STORY_FOR >= 0;
}

bool language_is_supported(LanguageTally sentence, LanguageTally story)
{
    return evidence_of(sentence) + CLAMP(evidence_of(story), STORY_AGAINST, STORY_FOR) >= 0;
}
