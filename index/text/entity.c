#include "index/text/entity.h"

#include <libxml/HTMLparser.h>

enum {
    NAME_BYTES_MAX = 9,
    DECIMAL = 10,
    HEXADECIMAL = 16,
    LATIN_1_END = 0x100,
};

static gunichar numbered_character(const char *digits)
{
    bool hexadecimal = g_ascii_tolower(*digits) == 'x';
    guint64 number = 0;
    bool read = g_ascii_string_to_unsigned(
        digits + hexadecimal, hexadecimal ? HEXADECIMAL : DECIMAL, 1, G_MAXINT32, &number, NULL);
    return read && g_unichar_validate((gunichar)number) ? (gunichar)number : 0;
}

static gunichar named_character(const char *name)
{
    /* Recent versions of libxml2 deprecate it. */
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    const htmlEntityDesc *entity = htmlEntityLookup((const xmlChar *)name);
    G_GNUC_END_IGNORE_DEPRECATIONS
    return entity ? entity->value : 0;
}

/* Reads what follows an ampersand from `*at` on, and advances past it. Returns 0, and does not
 * advance, if that names no character. */
static gunichar take_name(Slice text, size_t *at)
{
    char name[NAME_BYTES_MAX + 1] = {0};
    size_t end = *at;
    for (; end < text.length && end - *at < NAME_BYTES_MAX; end++) {
        if (!g_ascii_isalnum(text.data[end]) && text.data[end] != '#')
            break;
        name[end - *at] = text.data[end];
    }
    if (end - *at < 2)
        return 0;
    gunichar character = *name == '#' ? numbered_character(name + 1) : named_character(name);
    bool closed = end < text.length && text.data[end] == ';';
    /* Browsers read the oldest names without a semicolon too, but not as a URL's parameter. */
    bool may_stay_open =
        *name != '#' && character < LATIN_1_END && (end == text.length || text.data[end] != '=');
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
