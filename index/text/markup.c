#include "index/text/markup.h"

#include "base/scan.h"
#include "index/seam.h"
#include "index/text/entity.h"

#include <unicode/utf8.h>

enum {
    ELEMENT_NAME_MAX = 12,
    CUT_TAG_MAX = 512, /* a summary that is cut off inside a tag ends within this many bytes */
    END_OF_TEXT = -1,
    NOT_ASCII = 0x80,
};

/* A tag without attributes is markup only if it is a closing tag or names one of these elements, so
 * that `<AAPL.O>` and `<Parasite>` stay text. */
static const char block_elements[] =
    " address article aside blockquote body br caption center col colgroup dd details div dl dt"
    " fieldset figcaption figure footer h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main"
    " nav ol option p pre section summary table tbody td tfoot th thead title tr ul ";
static const char inline_elements[] =
    " a abbr acronym b bdi bdo big cite code del dfn em font i ins kbd label mark nobr o:p ruby s"
    " samp small span strike strong sub sup time tt u var wbr ";
/* These stand within a line, but take up room in it. */
static const char spacing_elements[] =
    " audio button form iframe img noscript picture q rp rt script style svg video ";

/* A place in text that may be markup. If the markup was escaped, entities are decoded. */
typedef struct {
    Slice text;
    size_t at;
    bool escaped;
} Reader;

/* Returns the next ASCII character, or NOT_ASCII, or END_OF_TEXT. A seam ends the text too, since
 * a summary that was cut off may leave its markup open. */
static int reader_next(Reader *reader)
{
    if (reader->at == reader->text.length)
        return END_OF_TEXT;
    Slice rest = {reader->text.data + reader->at, reader->text.length - reader->at};
    if (*rest.data == '\n' && slice_starts_with(rest, slice_of(TEXT_SEAM)))
        return END_OF_TEXT;
    gunichar character = (uint8_t)*rest.data;
    size_t length = reader->escaped ? entity_read(rest, &character) : 0;
    reader->at += MAX(length, 1);
    return (int)MIN(character, NOT_ASCII);
}

static int reader_peek(Reader reader)
{
    return reader_next(&reader);
}

/* Advances past `wanted`, which is in lower case, if it comes next in any case. */
static bool reader_take(Reader *reader, const char *wanted)
{
    Reader ahead = *reader;
    for (; *wanted; wanted++)
        if (g_ascii_tolower((char)reader_next(&ahead)) != *wanted)
            return false;
    *reader = ahead;
    return true;
}

/* Advances past `opener`, `closer` and all between them. The search gives up at the next `opener`,
 * so that many unclosed ones do not take quadratic time. */
static bool take_enclosure(Reader *reader, const char *opener, const char *closer)
{
    Reader ahead = *reader;
    if (!reader_take(&ahead, opener))
        return false;
    while (!reader_take(&ahead, closer))
        if (reader_take(&ahead, opener) || reader_next(&ahead) == END_OF_TEXT)
            return false;
    *reader = ahead;
    return true;
}

typedef struct {
    char name[ELEMENT_NAME_MAX + sizeof "  "]; /* in lower case between spaces, as in the lists */
    bool closing;
    bool has_attributes; /* there is more after the name than spaces and slashes */
    bool assigns;        /* an attribute has a value */
    /* The first attribute has a value, or a value is in quotes. Prose such as `a<b if c=d` has
     * neither. */
    bool surely_assigns;
} Tag;

static bool take_name(Reader *reader, Tag *tag)
{
    if (!g_ascii_isalpha(reader_peek(*reader)))
        return false;
    size_t length = 0;
    int next;
    while (g_ascii_isalnum(next = reader_peek(*reader)) || next == ':' || next == '-') {
        reader_next(reader);
        if (++length <= ELEMENT_NAME_MAX)
            tag->name[length] = g_ascii_tolower((char)next);
    }
    tag->name[0] = tag->name[MIN(length, ELEMENT_NAME_MAX) + 1] = ' ';
    return g_ascii_isspace(next) || next == '/' || next == '>';
}

/* Advances past the tag's `>`, or else the next `<`, and returns which it was, or END_OF_TEXT. */
static int take_attributes(Reader *reader, Tag *tag)
{
    int quote = 0;
    size_t words = 0;
    for (int previous = ' ', next;; previous = next) {
        next = reader_next(reader);
        if (next == END_OF_TEXT || next == '<' || (next == '>' && !quote))
            return next;
        if (quote && next == quote)
            quote = 0;
        else if (!quote && (next == '"' || next == '\'') && previous == '=')
            quote = next;
        words += g_ascii_isspace(previous) && !g_ascii_isspace(next);
        tag->has_attributes |= next != '/' && !g_ascii_isspace(next);
        tag->assigns |= next == '=' && g_ascii_isalnum(previous);
        tag->surely_assigns |= tag->assigns && (words == 1 || quote);
    }
}

/* Whether the tag opens the raised number of a footnote, which is no part of the word before it.
 * Such a number is a link or has attributes, unlike the raised letters of 1<sup>st</sup>. */
static bool opens_footnote(const Tag *tag, Reader after)
{
    return g_str_equal(tag->name, " sup ") && !tag->closing &&
           (tag->has_attributes || reader_take(&after, "<a "));
}

static Markup tag_at(Reader reader)
{
    reader_next(&reader);
    Tag tag = {.closing = reader_take(&reader, "/")};
    if (!take_name(&reader, &tag))
        return (Markup){0};
    int last = take_attributes(&reader, &tag);
    bool is_inline = strstr(inline_elements, tag.name);
    bool is_block = !is_inline && strstr(block_elements, tag.name);
    bool known = is_inline || is_block || strstr(spacing_elements, tag.name);

    bool is_tag = false;
    if (last == END_OF_TEXT)
        is_tag = known && tag.surely_assigns && reader.at <= CUT_TAG_MAX;
    else if (last == '>' && tag.has_attributes)
        is_tag = reader.escaped ? tag.surely_assigns : tag.assigns;
    else if (last == '>')
        is_tag = known || tag.closing;
    if (!is_tag)
        return (Markup){0};
    if (is_inline && !opens_footnote(&tag, reader))
        return (Markup){reader.at, 0};
    return (Markup){reader.at, is_block ? '\n' : ' '};
}

/* The markup that starts with the `<` that `reader` is at. */
static Markup bracketed_at(Reader reader)
{
    static const char *const enclosures[][2] = {
        {"<!--", "-->"},    {"<script", "</script>"}, {"<style", "</style>"},
        {"<!doctype", ">"}, {"<?xml", ">"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(enclosures); i++)
        if (take_enclosure(&reader, enclosures[i][0], enclosures[i][1]))
            return (Markup){reader.at, 0};
    return reader_take(&reader, "<![cdata[") ? (Markup){reader.at, ' '} : tag_at(reader);
}

static Markup truncation_note_at(Reader reader)
{
    if (!reader_take(&reader, "[+") || !g_ascii_isdigit(reader_peek(reader)))
        return (Markup){0};
    while (g_ascii_isdigit(reader_peek(reader)))
        reader_next(&reader);
    return reader_take(&reader, " chars]") ? (Markup){reader.at, ' '} : (Markup){0};
}

Markup markup_at(Slice text)
{
    if (text.length && *text.data == '<')
        return bracketed_at((Reader){.text = text});
    if (text.length && *text.data == '[')
        return truncation_note_at((Reader){.text = text});
    Markup entity = {0};
    entity.length = entity_read(text, &entity.shown);
    if (entity.shown != '<')
        return entity;
    Markup escaped = bracketed_at((Reader){.text = text, .escaped = true});
    return escaped.length ? escaped : entity;
}

static bool may_start_markup(char byte)
{
    return byte == '&' || byte == '<' || byte == '[';
}

gunichar markup_next(Slice text, size_t *at)
{
    while (*at < text.length) {
        Slice rest = {text.data + *at, text.length - *at};
        Markup markup = may_start_markup(*rest.data) ? markup_at(rest) : (Markup){0};
        *at += markup.length;
        if (!markup.length)
            U8_NEXT_OR_FFFD((const uint8_t *)text.data, *at, text.length, markup.shown);
        if (!markup.length || markup.shown)
            return markup.shown;
    }
    return 0;
}

void markup_strip(Slice text, GString *out)
{
    while (text.length) {
        Markup markup = may_start_markup(*text.data) ? markup_at(text) : (Markup){0};
        const char *next = markup.length ? text.data + markup.length
                                         : scan_for(text.data + 1, slice_end(text), '&', '<', '[');
        if (!markup.length)
            g_string_append_len(out, text.data, next - text.data);
        else if (markup.shown)
            g_string_append_unichar(out, markup.shown);
        text = slice_between(next, slice_end(text));
    }
}
