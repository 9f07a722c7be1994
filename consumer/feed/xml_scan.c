#include "consumer/feed/xml_scan.h"

#include "base/scan.h"

enum {
    WARNING_BYTES = 4096 /* the most that a script may print before the declaration */
};

static bool starts_name(char byte)
{
    return g_ascii_isalpha(byte) || byte == '_' || (unsigned char)byte > G_MAXINT8;
}

static bool continues_name(char byte)
{
    return starts_name(byte) || g_ascii_isdigit(byte) || byte == ':' || byte == '-' || byte == '.';
}

Slice xml_scan_name(Slice text)
{
    size_t length = 0;
    if (text.length && starts_name(*text.data))
        while (length < text.length && continues_name(text.data[length]))
            length++;
    return (Slice){text.data, length};
}

Slice xml_scan_local_name(Slice name)
{
    const char *colon = name.length ? memchr(name.data, ':', name.length) : NULL;
    return colon ? slice_between(colon + 1, slice_end(name)) : name;
}

static size_t length_through(Slice text, const char *end)
{
    const char *found = memmem(text.data, text.length, end, strlen(end));
    return found ? (size_t)(found - text.data) + strlen(end) : text.length;
}

size_t xml_scan_cdata(Slice text)
{
    return slice_starts_with(text, slice_of(CDATA_START)) ? length_through(text, CDATA_END) : 0;
}

/* A document type's own declarations lie between square brackets. */
static size_t declaration_length(Slice text)
{
    Slice opening = {text.data, length_through(text, ">")};
    if (!slice_starts_with(text, slice_of("<!DOCTYPE")) ||
        !memchr(opening.data, '[', opening.length))
        return opening.length;
    size_t subset = length_through(text, "]");
    return subset + length_through(slice_after(text, subset), ">");
}

size_t xml_scan_ignored(Slice text)
{
    if (text.length < 2 || *text.data != '<' || (text.data[1] != '?' && text.data[1] != '!'))
        return 0;
    if (slice_starts_with(text, slice_of("<!--")))
        return length_through(text, "-->");
    return slice_starts_with(text, slice_of(CDATA_START)) ? 0 : declaration_length(text);
}

static Slice skip_prolog(Slice text)
{
    for (size_t length = 0;; text = slice_after(text, length)) {
        text = slice_trim_start(scan_past_mark(slice_trim_start(text)));
        length = xml_scan_ignored(text);
        if (length == 0)
            return text;
    }
}

/* PHP prints its warnings as HTML or as plain lines. */
static Slice skip_warnings(Slice text)
{
    static const char *const openings[] = {"<br", "<b>", "Warning:", "Notice:", "Deprecated:"};
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        if (!slice_starts_with(text, slice_of(openings[i])))
            continue;
        const char *found =
            memmem(text.data, MIN(text.length, WARNING_BYTES), "<?xml ", strlen("<?xml "));
        return found ? slice_between(found, slice_end(text)) : text;
    }
    return text;
}

Slice xml_scan_root(Slice text)
{
    text = skip_prolog(skip_warnings(skip_prolog(text)));
    bool is_tag = text.length && *text.data == '<' && xml_scan_name(slice_after(text, 1)).length;
    return is_tag ? text : (Slice){text.data, 0};
}

size_t xml_scan_document(Slice text)
{
    Slice rest = xml_scan_root(text);
    if (rest.length == 0)
        return 0;
    Slice root = xml_scan_name(slice_after(rest, 1));
    size_t depth = 0;
    for (const char *at; rest.length && (at = memchr(rest.data, '<', rest.length));) {
        rest = slice_between(at, slice_end(rest));
        size_t length = xml_scan_cdata(rest) ?: xml_scan_ignored(rest) ?: 1;
        bool closes = slice_starts_with(rest, slice_of("</"));
        if (length == 1 && slice_equal(xml_scan_name(slice_after(rest, 1 + closes)), root)) {
            length = length_through(rest, ">");
            Slice tag = {rest.data, length};
            depth += !closes && !slice_ends_with(tag, slice_of("/>"));
            depth -= closes;
            if (depth == 0)
                return tag.data[length - 1] == '>' ? (size_t)(slice_end(tag) - text.data) : 0;
        }
        rest = slice_after(rest, length);
    }
    return 0;
}
