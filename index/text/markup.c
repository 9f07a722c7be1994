#include "index/text/markup.h"

#include "base/scan.h"
#include "index/seam.h"
#include "index/text/entity.h"

#include <unicode/utf8.h>

enum {
    NAME_BYTES_MAX = 15,
    CUT_TAG_MAX = 512, /* a summary that is cut off inside a tag ends within this many bytes */
    /* A search for the end of a value or an element gives up beyond these, so that many unclosed
     * ones do not take quadratic time. */
    BRACKETS_IN_VALUES_MAX = 16,
    NESTING_MAX = 6,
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
    " audio button embed form iframe img input noscript object picture q rp rt script source style"
    " svg template video ";

/* A browser does not show the text within these. It does show the reading aids of Japanese, rt and
 * rp, but above the line, where they do not part a word. */
static const char unshown_elements[] = " head noscript rp rt script style template ";
/* It shows a player or a picture in place of the text within these. */
static const char replaced_elements[] = " audio iframe svg video ";
/* The text within these is left out if they have `hidden` or the style `display: none`. */
static const char hideable_elements[] = " a div li p section span ul ";
/* These end at the first closing tag, even if their text holds another opening one. */
static const char raw_elements[] = " script style ";

/* Any other word without a value suggests prose, as in `a<b and c>d`. */
static const char valueless_attributes[] =
    " allowfullscreen async autoplay checked clear compact controls defer disabled download hidden"
    " itemscope loop muted noshade nowrap playsinline selected ";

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

static void skip_spaces(Reader *reader)
{
    while (g_ascii_isspace(reader_peek(*reader)))
        reader_next(reader);
}

/* The name of an element or an attribute, in lower case between spaces, as in the lists. */
typedef struct {
    char text[NAME_BYTES_MAX + sizeof "  "];
} Name;

static bool is_listed(const char *list, const Name *name)
{
    return strstr(list, name->text) != NULL;
}

static bool is_name_character(int character)
{
    return g_ascii_isalnum(character) || character == ':' || character == '-' || character == '_';
}

static Name take_name(Reader *reader)
{
    Name name = {" "};
    size_t length = 0;
    while (is_name_character(reader_peek(*reader))) {
        int next = reader_next(reader);
        if (length < NAME_BYTES_MAX)
            name.text[++length] = g_ascii_tolower((char)next);
    }
    name.text[length + 1] = ' ';
    return name;
}

typedef struct {
    Name name;
    bool closing;
    bool hidden;
    size_t attributes;
    size_t brackets; /* how many `<` its values hold */
    bool has_prose;  /* something after the name is not like an attribute */
    bool assigns;    /* an attribute has a value */
    /* The first attribute has a value, or a value is in quotes. Prose such as `a<b if c=d` has
     * neither. */
    bool surely_assigns;
} Tag;

static bool says_display_none(Reader reader)
{
    if (!reader_take(&reader, "display:"))
        return false;
    skip_spaces(&reader);
    return reader_take(&reader, "none");
}

/* Advances past a value whose opening quote is next. Returns false if the text ends within it. */
static bool take_quoted_value(Reader *reader, Tag *tag, bool is_style)
{
    for (int quote = reader_next(reader), next = 0; next != quote;) {
        tag->hidden |= is_style && says_display_none(*reader);
        next = reader_next(reader);
        tag->brackets += next == '<';
        if (next == END_OF_TEXT || tag->brackets > BRACKETS_IN_VALUES_MAX)
            return false;
    }
    return true;
}

static bool ends_bare_text(int character)
{
    return character == END_OF_TEXT || character == '<' || character == '>' ||
           g_ascii_isspace(character);
}

/* Advances past one attribute, or one character that starts none. Returns false if a value is left
 * open. */
static bool take_attribute(Reader *reader, Tag *tag)
{
    tag->attributes++;
    if (!is_name_character(reader_peek(*reader))) {
        tag->has_prose = true;
        reader_next(reader);
        return true;
    }
    Name name = take_name(reader);
    bool touches = reader_peek(*reader) == '=';
    skip_spaces(reader);
    tag->hidden |= g_str_equal(name.text, " hidden ");
    if (!reader_take(reader, "=")) {
        tag->has_prose |= !is_listed(valueless_attributes, &name);
        return true;
    }
    skip_spaces(reader);
    bool quoted = reader_peek(*reader) == '"' || reader_peek(*reader) == '\'';
    tag->has_prose |= !touches && !quoted;
    tag->assigns |= touches || quoted;
    tag->surely_assigns |= quoted || (touches && tag->attributes == 1);
    if (quoted)
        return take_quoted_value(reader, tag, g_str_equal(name.text, " style "));
    while (!ends_bare_text(reader_peek(*reader)))
        reader_next(reader);
    return true;
}

/* Advances past the tag's `>`, or else the next `<`, and returns which it was, or END_OF_TEXT. */
static int take_attributes(Reader *reader, Tag *tag)
{
    for (;;) {
        int next = reader_peek(*reader);
        if (next == END_OF_TEXT || next == '<' || next == '>')
            return reader_next(reader);
        if (next == '/' || g_ascii_isspace(next))
            reader_next(reader);
        else if (!take_attribute(reader, tag))
            return tag->brackets ? '<' : END_OF_TEXT;
    }
}

/* Advances past the text of the element that `tag` opens and its closing tag, if it has one. */
static bool take_content(Reader *reader, const Tag *tag)
{
    Reader ahead = *reader;
    size_t depth = 1;
    for (int next; depth <= NESTING_MAX && (next = reader_next(&ahead)) != END_OF_TEXT;) {
        if (next != '<')
            continue;
        bool closing = reader_take(&ahead, "/");
        Name name = take_name(&ahead);
        if (!g_str_equal(name.text, tag->name.text))
            continue;
        skip_spaces(&ahead);
        if (!closing) {
            depth++;
        } else if (reader_take(&ahead, ">") && (--depth == 0 || is_listed(raw_elements, &name))) {
            *reader = ahead;
            return true;
        }
    }
    return false;
}

/* Whether the tag opens the raised number of a footnote, which is no part of the word before it.
 * Such a number is a link or has attributes, unlike the raised letters of 1<sup>st</sup>. */
static bool opens_footnote(const Tag *tag, Reader after)
{
    return g_str_equal(tag->name.text, " sup ") && !tag->closing &&
           (tag->attributes || reader_take(&after, "<a "));
}

/* The whole element that `tag` opens, if a browser shows none of its text. */
static Markup textless_element(const Tag *tag, Reader after)
{
    bool replaced = is_listed(replaced_elements, &tag->name);
    bool textless = replaced || is_listed(unshown_elements, &tag->name) ||
                    (tag->hidden && is_listed(hideable_elements, &tag->name));
    if (!textless || tag->closing || !take_content(&after, tag))
        return (Markup){0};
    return (Markup){after.at, replaced && !tag->hidden ? ' ' : 0};
}

/* Whether a summary was cut off just after a tag's name, as in `<td… [+12 chars]`. */
static bool is_cut_after_name(const Tag *tag, Reader after)
{
    Slice rest = {after.text.data + after.at, after.text.length - after.at};
    bool unlike_prose = tag->closing || is_listed(block_elements, &tag->name);
    return unlike_prose && slice_starts_with(rest, slice_of("…"));
}

static Markup tag_at(Reader reader)
{
    reader_next(&reader);
    Tag tag = {.closing = reader_take(&reader, "/")};
    if (!g_ascii_isalpha(reader_peek(reader)))
        return (Markup){0};
    tag.name = take_name(&reader);
    if (is_cut_after_name(&tag, reader))
        return (Markup){reader.at + strlen("…"), ' '};
    int next = reader_peek(reader);
    if (!g_ascii_isspace(next) && next != '/' && next != '>')
        return (Markup){0};

    int last = take_attributes(&reader, &tag);
    Markup element = last == '>' ? textless_element(&tag, reader) : (Markup){0};
    if (element.length)
        return element;
    bool is_inline = is_listed(inline_elements, &tag.name);
    bool is_block = !is_inline && is_listed(block_elements, &tag.name);
    bool known = is_inline || is_block || is_listed(spacing_elements, &tag.name);

    bool is_tag = false;
    if (last == END_OF_TEXT)
        is_tag = known && tag.surely_assigns && reader.at <= CUT_TAG_MAX;
    else if (last == '>' && (tag.assigns || tag.has_prose))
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
        {"<!--", "-->"}, {"<!doctype", ">"}, {"<?xml", ">"}, {"<![if ", "]>"}, {"<![endif", "]>"},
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
