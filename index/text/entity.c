#include "index/text/entity.h"

#include <libxml/HTMLparser.h>
#include <uchar.h>

enum {
    NAME_BYTES_MAX = 9,
    DECIMAL = 10,
    HEXADECIMAL = 16,
    CONTROLS_FIRST = 0x80,
    LATIN_1_END = 0x100,
};

/* Browsers read the numbers of these control characters as Windows-1252 does. */
static const char16_t windows_1252[] = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";

typedef struct {
    const char *name;
    gunichar character;
} Entity;

/* libxml2 knows the names of HTML 4. These are HTML 5's for ASCII, which PHP writes, and for the
 * letters of European languages that are not a letter and an accent. */
static const Entity newer_names[] = {
    {"AMP", '&'},     {"GT", '>'},      {"LT", '<'},      {"NewLine", '\n'}, {"QUOT", '"'},
    {"Tab", '\t'},    {"ast", '*'},     {"bsol", '\\'},   {"colon", ':'},    {"comma", ','},
    {"commat", '@'},  {"dollar", '$'},  {"equals", '='},  {"excl", '!'},     {"grave", '`'},
    {"lbrace", '{'},  {"lbrack", '['},  {"lcub", '{'},    {"lowbar", '_'},   {"lpar", '('},
    {"lsqb", '['},    {"num", '#'},     {"percnt", '%'},  {"period", '.'},   {"plus", '+'},
    {"quest", '?'},   {"rbrace", '}'},  {"rbrack", ']'},  {"rcub", '}'},     {"rpar", ')'},
    {"rsqb", ']'},    {"semi", ';'},    {"sol", '/'},     {"vert", '|'},     {"Dstrok", u'Đ'},
    {"dstrok", u'đ'}, {"Lstrok", u'Ł'}, {"lstrok", u'ł'}, {"imath", u'ı'},   {"rsquor", u'’'},
};

/* HTML 5 names an accented letter by the letter and one of these, as in `&ccaron;`. */
static const Entity accents[] = {
    {"acute", 0x301}, {"circ", 0x302},  {"tilde", 0x303}, {"macr", 0x304},
    {"breve", 0x306}, {"dot", 0x307},   {"ring", 0x30a},  {"dblac", 0x30b},
    {"caron", 0x30c}, {"cedil", 0x327}, {"ogon", 0x328},
};

static gunichar look_up(const Entity *entities, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(entities[i].name, name))
            return entities[i].character;
    return 0;
}

static gunichar named_character(const char *name)
{
    /* Recent versions of libxml2 deprecate it. */
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    const htmlEntityDesc *entity = htmlEntityLookup((const xmlChar *)name);
    G_GNUC_END_IGNORE_DEPRECATIONS
    return entity ? entity->value : 0;
}

static gunichar newly_named_character(const char *name)
{
    gunichar accent = look_up(accents, G_N_ELEMENTS(accents), name + 1);
    gunichar letter = 0;
    if (accent && g_unichar_compose((gunichar)*name, accent, &letter))
        return letter;
    return look_up(newer_names, G_N_ELEMENTS(newer_names), name);
}

/* Like take_name, for `#233;` or `#xe9;`. The semicolon may be missing. */
static gunichar take_number(Slice text, size_t *at)
{
    size_t end = *at + strlen("#");
    bool hexadecimal = end < text.length && g_ascii_tolower(text.data[end]) == 'x';
    int base = hexadecimal ? HEXADECIMAL : DECIMAL;
    gunichar number = 0;
    for (end += hexadecimal; end < text.length && end - *at < NAME_BYTES_MAX; end++) {
        int digit = g_ascii_xdigit_value(text.data[end]);
        if (digit < 0 || digit >= base)
            break;
        number = number * (gunichar)base + (gunichar)digit;
    }
    if (!number || !g_unichar_validate(number))
        return 0;
    *at = end + (end < text.length && text.data[end] == ';');
    size_t control = number - CONTROLS_FIRST;
    return control < G_N_ELEMENTS(windows_1252) - 1 ? windows_1252[control] : number;
}

/* Reads what follows an ampersand from `*at` on, and advances past it. Returns 0, and does not
 * advance, if that names no character. */
static gunichar take_name(Slice text, size_t *at)
{
    if (*at < text.length && text.data[*at] == '#')
        return take_number(text, at);
    char name[NAME_BYTES_MAX + 1] = {0};
    size_t end = *at;
    for (; end < text.length && end - *at < NAME_BYTES_MAX; end++) {
        if (!g_ascii_isalnum(text.data[end]))
            break;
        name[end - *at] = text.data[end];
    }
    if (end - *at < 2)
        return 0;
    bool closed = end < text.length && text.data[end] == ';';
    gunichar character = named_character(name);
    if (!character && closed)
        character = newly_named_character(name);
    /* Browsers read the oldest names without a semicolon too, but not as a URL's parameter. */
    bool may_stay_open = character < LATIN_1_END && (end == text.length || text.data[end] != '=');
    if (!character || !(closed || may_stay_open))
        return 0;
    *at = end + closed;
    return character;
}

size_t entity_read(Slice text, gunichar *character)
{
    if (!text.length || *text.data != '&')
        return 0;
    size_t end = 1;
    for (gunichar next = '&'; next == '&' && (next = take_name(text, &end));)
        *character = next;
    return end > 1 ? end : 0;
}
