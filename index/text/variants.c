#include "index/text/variants.h"

#include "index/text/transliterations.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

typedef struct {
    UChar variant;
    UChar usual;
} Variant;

/* ICU has no data for these. Each list is in ascending order. */
static const Variant letters[] = {
    {0x0451, 0x0435}, /* Cyrillic io, which most Russian text writes as ie */
    {0x0629, 0x0647}, /* teh marbuta, as heh */
    {0x0649, 0x064a}, /* alef maksura, as yeh */
    {0x066b, '.'},    /* the Arabic decimal separator */
    {0x066c, ','},    /* the Arabic thousands separator */
    {0x0671, 0x0627}, /* alef wasla, as alef */
    {0x06a9, 0x0643}, /* Persian kaf, as Arabic kaf */
    {0x06c1, 0x0647}, /* heh goal, as heh */
    {0x06c3, 0x0647}, /* teh marbuta goal, as heh */
    {0x06cc, 0x064a}, /* Persian yeh, as Arabic yeh */
    {0x06d5, 0x0647}, /* ae, which is what remains of the Persian heh with a hamza */
    {0x0901, 0x0902}, /* Devanagari candrabindu, as anusvara */
};

/* Forms of Hong Kong and Taiwan that ICU does not turn into the usual simplified ones. */
static const Variant regional_han[] = {
    {u'傚', u'效'}, {u'勦', u'剿'}, {u'啣', u'衔'}, {u'峯', u'峰'}, {u'嶽', u'岳'}, {u'彫', u'雕'},
    {u'揹', u'背'}, {u'擧', u'举'}, {u'敎', u'教'}, {u'枱', u'台'}, {u'枴', u'拐'}, {u'梱', u'捆'},
    {u'滙', u'汇'}, {u'濛', u'蒙'}, {u'牀', u'床'}, {u'牴', u'抵'}, {u'犛', u'牦'}, {u'甦', u'苏'},
    {u'痺', u'痹'}, {u'瘉', u'愈'}, {u'矇', u'蒙'}, {u'硃', u'朱'}, {u'繙', u'翻'}, {u'衞', u'卫'},
    {u'鉅', u'巨'}, {u'鞦', u'秋'}, {u'韆', u'千'}, {u'麪', u'面'},
};

static UChar32 usual_in(const Variant *variants, size_t count, UChar32 character)
{
    for (size_t i = 0; i < count && variants[i].variant <= character; i++)
        if (variants[i].variant == character)
            return variants[i].usual;
    return character;
}

static bool is_han(UChar32 character)
{
    return character >= HAN_FIRST && character <= HAN_LAST;
}

bool variant_is_one_han(Slice text)
{
    size_t end = 0;
    UChar32 character = 0;
    if (text.length)
        U8_NEXT((const uint8_t *)text.data, end, text.length, character);
    return end == text.length && is_han(character);
}

static UChar32 simplified_by_icu(UChar32 character)
{
    return is_han(character) ? han_to_simplified[character - HAN_FIRST] : character;
}

UChar32 variant_simplified(UChar32 character)
{
    UChar32 simplified =
        simplified_by_icu(usual_in(regional_han, G_N_ELEMENTS(regional_han), character));
    /* ICU turns 苎 and 苧 into each other, so the lower of such a pair stands for both. */
    return MIN(simplified, simplified_by_icu(simplified));
}

void variant_append_usual(GArray *units, UChar32 character)
{
    if (character >= LATIN_FIRST && character <= LATIN_LAST) {
        /* ICU gives capitals for the small capitals of phonetics. */
        for (const UChar *plain = latin_to_ascii[character - LATIN_FIRST]; *plain; plain++)
            g_array_append_vals(units, &(UChar){(UChar)u_tolower(*plain)}, 1);
        return;
    }
    UChar32 usual = u_isdigit(character)
                        ? '0' + u_charDigitValue(character)
                        : usual_in(letters, G_N_ELEMENTS(letters), variant_simplified(character));
    UChar encoded[U16_MAX_LENGTH];
    guint length = 0;
    U16_APPEND_UNSAFE(encoded, length, usual);
    g_array_append_vals(units, encoded, length);
}
