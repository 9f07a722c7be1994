#include "index/text/fold.h"

#include "index/text/variants.h"

#include <stdbool.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

enum {
    ASCII_END = 0x80,
    COMBINING_GRAVE = 0x0300,
    COMBINING_ACUTE = 0x0301,
    ARABIC_TATWEEL = 0x0640,
    DEVANAGARI_NUKTA = 0x093c,
    NO_LETTER = 0xffff, /* a code point of no script */
    UTF8_BYTES_A_UNIT = 3,
    MOST_MARKS = 30, /* kept on one letter, as in Unicode's stream-safe format */
};

typedef const UNormalizer2 *(*NormalizerSource)(UErrorCode *status);

/* ICU sorts a letter's combining marks in quadratic time, so without a limit a record made only of
 * marks would take hours. */
static void drop_excess_marks(GArray *units, const UNormalizer2 *normalizer)
{
    UChar *text = (UChar *)(void *)units->data;
    guint kept = 0;
    for (guint at = 0, marks = 0; at < units->len;) {
        UChar32 character;
        U16_NEXT(text, at, units->len, character);
        marks = unorm2_hasBoundaryBefore(normalizer, character) ? 0 : marks + 1;
        if (marks <= MOST_MARKS)
            U16_APPEND_UNSAFE(text, kept, character);
    }
    g_array_set_size(units, kept);
}

/* Replaces `units`, an array of UChar. ICU fails here only without its data or without memory. */
static void normalize(GArray **units, NormalizerSource source)
{
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *normalizer = source(&status);
    g_autoptr(GArray) given = *units;
    if (given->len > MOST_MARKS)
        drop_excess_marks(given, normalizer);
    *units = g_array_new(FALSE, FALSE, sizeof(UChar));
    int32_t length = 2 * (int32_t)given->len + 1;
    do {
        status = status == U_BUFFER_OVERFLOW_ERROR ? U_ZERO_ERROR : status;
        g_array_set_size(*units, (guint)length);
        length = unorm2_normalize(normalizer, (UChar *)(void *)given->data, (int32_t)given->len,
                                  (UChar *)(void *)(*units)->data, length, &status);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_FAILURE(status))
        g_error("cannot normalise Unicode text: %s", u_errorName(status));
    g_array_set_size(*units, (guint)length);
}

static bool is_invisible(UChar32 character, G_GNUC_UNUSED UChar32 letter)
{
    return u_hasBinaryProperty(character, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

/* Whether folding drops this character. `letter` is the one that it follows, or NO_LETTER. */
static bool is_optional(UChar32 character, UChar32 letter)
{
    if (character == ARABIC_TATWEEL || u_hasBinaryProperty(character, UCHAR_EMOJI_MODIFIER))
        return true;
    if (!(U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK)))
        return false;
    UErrorCode status = U_ZERO_ERROR;
    switch (uscript_getScript(letter, &status)) {
    case USCRIPT_COMMON:
    case USCRIPT_LATIN:
    case USCRIPT_GREEK:
    case USCRIPT_HEBREW:
    case USCRIPT_SYRIAC:
    case USCRIPT_ARABIC: /* the hamza and madda that an alef carries are marks too */
        return true;
    case USCRIPT_CYRILLIC:
        /* These mark stress, except in the Macedonian letters ѓ and ќ. */
        return (character == COMBINING_ACUTE && letter != u'г' && letter != u'к') ||
               character == COMBINING_GRAVE;
    case USCRIPT_DEVANAGARI:
        return character == DEVANAGARI_NUKTA;
    default:
        return false;
    }
}

static void drop_characters(GArray *units, bool (*unwanted)(UChar32, UChar32))
{
    UChar *text = (UChar *)(void *)units->data;
    UChar32 letter = NO_LETTER;
    guint kept = 0;
    for (guint at = 0; at < units->len;) {
        UChar32 character;
        U16_NEXT(text, at, units->len, character);
        if (!(U_GET_GC_MASK(character) & U_GC_M_MASK) && character != ARABIC_TATWEEL)
            letter = character;
        if (!unwanted(character, letter))
            U16_APPEND_UNSAFE(text, kept, character);
    }
    g_array_set_size(units, kept);
}

static void replace_variants(GArray **units)
{
    g_autoptr(GArray) given = *units;
    *units = g_array_sized_new(FALSE, FALSE, sizeof(UChar), given->len);
    for (guint at = 0; at < given->len;) {
        UChar32 character;
        U16_NEXT((UChar *)(void *)given->data, at, given->len, character);
        variant_append_usual(*units, character);
    }
}

static GArray *units_from(const GString *text, size_t from)
{
    int32_t length = (int32_t)(text->len - from);
    GArray *units = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(UChar)), (guint)length);
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8WithSub((UChar *)(void *)units->data, length, &length, text->str + from, length,
                         u'\ufffd', NULL, &status);
    return g_array_set_size(units, (guint)length);
}

static void replace_with_units(GString *text, size_t from, const GArray *units)
{
    int32_t length = UTF8_BYTES_A_UNIT * (int32_t)units->len;
    g_string_set_size(text, from + (size_t)length);
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(text->str + from, length, &length, (UChar *)(void *)units->data,
                (int32_t)units->len, &status);
    g_string_truncate(text, from + (size_t)length);
}

static bool is_ascii(const GString *text, size_t from)
{
    while (from < text->len && (unsigned char)text->str[from] < ASCII_END)
        from++;
    return from == text->len;
}

void fold_for_matching(GString *text, size_t from)
{
    if (is_ascii(text, from)) {
        for (size_t i = from; i < text->len; i++)
            text->str[i] = g_ascii_tolower(text->str[i]);
        return;
    }
    /* Most tokens of Chinese text are such a character, which normalisation leaves as it is. */
    if (variant_is_one_han((Slice){text->str + from, text->len - from})) {
        UChar32 simplified = variant_simplified((UChar32)g_utf8_get_char(text->str + from));
        g_string_append_unichar(g_string_truncate(text, from), (gunichar)simplified);
        return;
    }
    g_autoptr(GArray) units = units_from(text, from);
    /* Decomposing first keeps Greek's iota subscript from folding differently when composed. */
    normalize(&units, unorm2_getNFDInstance);
    normalize(&units, unorm2_getNFKCCasefoldInstance);
    normalize(&units, unorm2_getNFDInstance);
    drop_characters(units, is_optional);
    normalize(&units, unorm2_getNFCInstance);
    replace_variants(&units);
    replace_with_units(text, from, units);
}

void fold_for_spelling(GString *text, size_t from)
{
    if (is_ascii(text, from))
        return;
    g_autoptr(GArray) units = units_from(text, from);
    drop_characters(units, is_invisible);
    normalize(&units, unorm2_getNFCInstance);
    replace_with_units(text, from, units);
}
