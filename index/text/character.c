#include "index/text/character.h"

#include <stdbool.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

enum {
    /* Unicode counts these as letters, but they are typed as apostrophes: Oʻzbekiston, Hawaiʻi. */
    MODIFIER_TURNED_COMMA = 0x02bb,
    MODIFIER_APOSTROPHE = 0x02bc,
    ARABIC_TATWEEL = 0x0640,
    ARABIC_DECIMAL_SEPARATOR = 0x066b,
    ARABIC_THOUSANDS_SEPARATOR = 0x066c,
    FIRST_THAI = 0x0e00,
    FIRST_PICTOGRAPH = 0x2190, /* earlier ones, such as © ® ™ and ‼, read as punctuation */
};

_Atomic uint8_t character_classes[CHARACTER_COUNT];

static bool has_script(UChar32 character, const UScriptCode *scripts, size_t count)
{
    for (size_t i = 0; i < count && character >= FIRST_THAI; i++)
        if (uscript_hasScript(character, scripts[i]))
            return true;
    return false;
}

/* In these scripts vowels and tones are combining marks. They are tokens of their own, so that a
 * search can match a string that ends just before one. */
static bool is_southeast_asian(UChar32 character)
{
    static const UScriptCode scripts[] = {USCRIPT_THAI, USCRIPT_LAO, USCRIPT_KHMER,
                                          USCRIPT_MYANMAR};
    return has_script(character, scripts, G_N_ELEMENTS(scripts));
}

static bool is_east_asian(UChar32 character)
{
    static const UScriptCode scripts[] = {USCRIPT_HAN,    USCRIPT_HIRAGANA, USCRIPT_KATAKANA,
                                          USCRIPT_HANGUL, USCRIPT_BOPOMOFO, USCRIPT_YI};
    return has_script(character, scripts, G_N_ELEMENTS(scripts));
}

static bool is_joined(UChar32 character)
{
    int syllable_part = u_getIntPropertyValue(character, UCHAR_HANGUL_SYLLABLE_TYPE);
    if (syllable_part == U_HST_VOWEL_JAMO || syllable_part == U_HST_TRAILING_JAMO ||
        character == ARABIC_TATWEEL ||
        u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) ||
        u_hasBinaryProperty(character, UCHAR_EMOJI_MODIFIER))
        return true;
    bool mark = (U_GET_GC_MASK(character) & U_GC_M_MASK) ||
                u_hasBinaryProperty(character, UCHAR_GRAPHEME_EXTEND);
    return mark && !is_southeast_asian(character);
}

static bool is_letter(UChar32 character)
{
    uint32_t category = U_GET_GC_MASK(character);
    if (category & U_GC_NO_MASK) {
        int form = u_getIntPropertyValue(character, UCHAR_DECOMPOSITION_TYPE);
        return form == U_DT_SUPER || form == U_DT_SUB;
    }
    return (category & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) &&
           character != MODIFIER_TURNED_COMMA && character != MODIFIER_APOSTROPHE;
}

/* The full-width comma is left out, because Chinese writes it between clauses without a space. */
static bool is_separator(UChar32 character)
{
    return character == '.' || character == ',' || character == u'．' ||
           character == ARABIC_DECIMAL_SEPARATOR || character == ARABIC_THOUSANDS_SEPARATOR;
}

static CharacterClass classify(UChar32 character)
{
    if (u_isdigit(character))
        return CHARACTER_DIGIT;
    if (is_separator(character))
        return CHARACTER_SEPARATOR;
    if (is_joined(character))
        return CHARACTER_JOINED;
    if (u_hasBinaryProperty(character, UCHAR_REGIONAL_INDICATOR))
        return CHARACTER_FLAG;
    if (character >= FIRST_PICTOGRAPH &&
        u_hasBinaryProperty(character, UCHAR_EXTENDED_PICTOGRAPHIC))
        return CHARACTER_EMOJI;
    if (is_letter(character))
        return is_east_asian(character) || is_southeast_asian(character) ? CHARACTER_UNSPACED
                                                                         : CHARACTER_LETTER;
    /* Radicals stand in for ideographs in text from PDF files; ½ and ① are read like emoji. */
    if (u_hasBinaryProperty(character, UCHAR_RADICAL))
        return CHARACTER_UNSPACED;
    return u_charType(character) == U_OTHER_NUMBER ? CHARACTER_EMOJI : CHARACTER_GAP;
}

CharacterClass character_classify(gunichar character)
{
    CharacterClass class = classify((UChar32)character);
    atomic_store_explicit(&character_classes[character], class, memory_order_relaxed);
    return class;
}
