#include "index/text/markup.h"

#include <libxml/HTMLparser.h>
#include <stdlib.h>

enum {
    ELEMENT_NAME_MAX = 12,
    ENTITY_NAME_MAX = 9,
    CUT_TAG_MAX = 512, /* a summary that is cut off inside a tag ends within this many bytes */
    DECIMAL = 10,
    HEXADECIMAL = 16,
};

/* A tag without attributes is markup only if it is a closing tag or names one of these elements, so
 * that `<AAPL.O>` and `<Parasite>` stay text. */
static const char block_elements[] =
    " address article aside blockquote body br caption center dd div dl dt figcaption figure footer"
    " h1 h2 h3 h4 h5 h6 head header hr html li main nav ol p pre section table tbody td tfoot th"
    " thead title tr ul ";
static const char inline_elements[] =
    " a abbr audio b big button cite code del em font form i iframe img ins label mark noscript o:p"
    " picture q s script small span strike strong style sub sup svg time tt u video wbr ";

static bool starts_with(Slice text, size_t at, const char *prefix)
{
    size_t length = strlen(prefix);
    return at + length <= text.length && g_ascii_strncasecmp(text.data + at, prefix, length) == 0;
}

static bool is_listed(const char *list, Slice name)
{
    if (name.length > ELEMENT_NAME_MAX)
        return false;
    char wanted[ELEMENT_NAME_MAX + sizeof "  "] = " ";
    for (size_t i = 0; i < name.length; i++)
        wanted[i + 1] = g_ascii_tolower(name.data[i]);
    wanted[name.length + 1] = ' ';
    return strstr(list, wanted) != NULL;
}

static Slice element_name(Slice tag)
{
    size_t begin = starts_with(tag, 0, "</") ? 2 : 1;
    size_t end = begin;
    while (end < tag.length && (g_ascii_isalpha(tag.data[end]) ||
                                (end > begin && (g_ascii_isdigit(tag.data[end]) ||
                                                 tag.data[end] == ':' || tag.data[end] == '-'))))
        end++;
    return (Slice){tag.data + begin, end - begin};
}

/* If `text` starts with `opener`, returns the length up to and including `closer`, and otherwise 0.
 * The search gives up at the next `opener`, so that many unclosed ones do not take quadratic
 * time. */
static size_t enclosed_length(Slice text, const char *opener, const char *closer)
{
    if (!starts_with(text, 0, opener))
        return 0;
    for (size_t at = strlen(opener); at < text.length; at++) {
        if (text.data[at] == *closer && starts_with(text, at, closer))
            return at + strlen(closer);
        if (text.data[at] == *opener && starts_with(text, at, opener))
            break;
    }
    return 0;
}

/* Returns the offset of the tag's `>`, or else of the next `<`, or else the text's length. Sets
 * `assigns` if it passes an attribute with a value, and clears `bare` if it passes anything but
 * spaces and slashes. */
static size_t attributes_end(Slice text, size_t at, bool *assigns, bool *bare)
{
    char quote = 0;
    for (; at < text.length && text.data[at] != '<'; at++) {
        char byte = text.data[at];
        if (byte == '>' && !quote)
            break;
        if (quote && byte == quote)
            quote = 0;
        else if (!quote && (byte == '"' || byte == '\'') && text.data[at - 1] == '=')
            quote = byte;
        *assigns |= byte == '=' && g_ascii_isalnum(text.data[at - 1]);
        *bare &= byte == '/' || g_ascii_isspace(byte);
    }
    return at;
}

static size_t tag_length(Slice text)
{
    Slice name = element_name(text);
    size_t at = (size_t)(name.data - text.data) + name.length;
    if (!name.length || at == text.length ||
        !(g_ascii_isspace(text.data[at]) || text.data[at] == '/' || text.data[at] == '>'))
        return 0;
    bool assigns = false;
    bool bare = true;
    size_t end = attributes_end(text, at, &assigns, &bare);
    bool known = is_listed(block_elements, name) || is_listed(inline_elements, name);
    if (end == text.length)
        return known && assigns && end <= CUT_TAG_MAX ? end : 0;
    bool closing = text.data[1] == '/';
    return text.data[end] == '>' && (assigns || (bare && (known || closing))) ? end + 1 : 0;
}

static size_t truncation_note_length(Slice text)
{
    static const char opener[] = "[+";
    static const char closer[] = " chars]";
    if (!starts_with(text, 0, opener))
        return 0;
    size_t at = strlen(opener);
    while (at < text.length && g_ascii_isdigit(text.data[at]))
        at++;
    return at > strlen(opener) && starts_with(text, at, closer) ? at + strlen(closer) : 0;
}

size_t markup_hidden_length(Slice text)
{
    static const char *const enclosures[][2] = {
        {"<!--", "-->"},    {"<script", "</script>"}, {"<style", "</style>"},
        {"<!doctype", ">"}, {"<?xml", ">"},
    };
    static const char cdata[] = "<![CDATA[";
    if (!starts_with(text, 0, "<"))
        return truncation_note_length(text);
    for (size_t i = 0; i < G_N_ELEMENTS(enclosures); i++) {
        size_t length = enclosed_length(text, enclosures[i][0], enclosures[i][1]);
        if (length)
            return length;
    }
    return starts_with(text, 0, cdata) ? strlen(cdata) : tag_length(text);
}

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

size_t markup_entity(Slice text, gunichar *character)
{
    if (!starts_with(text, 0, "&"))
        return 0;
    char name[ENTITY_NAME_MAX + 1] = {0};
    size_t end = 1;
    for (; end < text.length && end <= ENTITY_NAME_MAX; end++) {
        if (!g_ascii_isalnum(text.data[end]) && text.data[end] != '#')
            break;
        name[end - 1] = text.data[end];
    }
    if (!starts_with(text, end, ";"))
        return 0;
    *character = *name == '#' ? numbered_character(name + 1) : named_character(name);
    return *character ? end + 1 : 0;
}

void markup_strip(Slice text, GString *out)
{
    while (text.length) {
        gunichar character = 0;
        size_t length = 0;
        if (*text.data == '&' && (length = markup_entity(text, &character))) {
            g_string_append_unichar(out, character);
        } else if ((*text.data == '<' || *text.data == '[') &&
                   (length = markup_hidden_length(text))) {
            g_string_append_c(out, is_listed(block_elements, element_name(text)) ? '\n' : ' ');
        } else {
            g_string_append_c(out, *text.data);
            length = 1;
        }
        text = (Slice){text.data + length, text.length - length};
    }
}
