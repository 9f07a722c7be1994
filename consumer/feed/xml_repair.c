#include "consumer/feed/xml_repair.h"

#include "base/scan.h"
#include "consumer/feed/xml_scan.h"
#include "index/text/entity.h"

enum {
    /* libxml2 stops at a depth of 256. Elements below this depth are written as empty ones. */
    DEEPEST_ELEMENT = 200,
    /* libxml2 compares each attribute with all the others. A tag with more is taken for text. */
    MOST_ATTRIBUTES = 200,
    LONGEST_ENTITY = 12,
};

typedef struct {
    Slice name;
    size_t start; /* of its start tag in the output */
    size_t slash; /* a space before that tag's `>`, where a slash makes the element empty */
} OpenElement;

typedef struct {
    Buffer *out;
    size_t depth;
    OpenElement open[DEEPEST_ELEMENT];
} Repair;

static void append(Buffer *out, Slice text)
{
    buffer_append(out, text.data, text.length);
}

static void append_line_ends(Buffer *out, Slice dropped)
{
    size_t count = scan_count_lines(dropped);
    memset(buffer_extend(out, count), '\n', count);
}

/* The length of the character that `text` starts with, if XML forbids it, and otherwise 0. */
static size_t forbidden_length(Slice text)
{
    static const char last_plane_start[] = "\xef\xbf";
    unsigned char byte = *text.data;
    if (byte < ' ')
        return byte != '\n' && byte != '\t' && byte != '\r';
    if (byte != (unsigned char)*last_plane_start)
        return 0;
    bool is_noncharacter = slice_starts_with(text, slice_of("\xef\xbf\xbe")) ||
                           slice_starts_with(text, slice_of("\xef\xbf\xbf"));
    return is_noncharacter ? strlen(last_plane_start) + 1 : 0;
}

static void append_allowed(Buffer *out, Slice text)
{
    const char *kept = text.data;
    while (text.length) {
        size_t length = forbidden_length(text);
        if (length) {
            append(out, slice_between(kept, text.data));
            kept = text.data + length;
        }
        text = slice_after(text, MAX(length, 1));
    }
    append(out, slice_between(kept, text.data));
}

/* Unlike XML's named entities, a number is still read after a fault that was not mended. */
static void append_character(Buffer *out, gunichar character)
{
    char bytes[LONGEST_ENTITY];
    if (character <= G_MAXINT8 && strchr("&<>\"'\n", (int)character))
        append(out, (Slice){bytes, (size_t)g_snprintf(bytes, sizeof bytes, "&#%u;", character)});
    else
        append_allowed(out, (Slice){bytes, (size_t)g_unichar_to_utf8(character, bytes)});
}

/* Appends what the ampersand at the start of `text` stands for, and returns how much it took. Only
 * a closed reference counts, so that the `&copy=1` of a URL stays as it is. */
static size_t append_reference(Buffer *out, Slice text)
{
    const char *end = memchr(text.data, ';', MIN(text.length, LONGEST_ENTITY));
    Slice reference = slice_between(text.data, end ? end + 1 : text.data);
    gunichar character = 0;
    bool is_known = end && entity_read(reference, &character) == reference.length;
    append_character(out, is_known ? character : '&');
    return is_known ? reference.length : 1;
}

static void append_text(Buffer *out, Slice text)
{
    while (text.length) {
        const char *special = scan_for(text.data, slice_end(text), '&', '<', '>');
        append_allowed(out, slice_between(text.data, special));
        text = slice_between(special, slice_end(text));
        if (text.length && *special == '&') {
            text = slice_after(text, append_reference(out, text));
        } else if (text.length) {
            append_character(out, (gunichar)*special);
            text = slice_after(text, 1);
        }
    }
}

/* Takes an attribute's value off `rest`, with its quotation marks if it has any. A quotation that
 * is not closed before the next tag is no value, so it cannot swallow the elements after it. */
static Slice take_value(Slice *rest)
{
    const char *end = slice_end(*rest);
    const char *at = rest->data;
    if (at < end && (*at == '"' || *at == '\'')) {
        at = scan_for(at + 1, end, *at, '<', '<');
        while (end - at > 1 && *at == '<' && !g_ascii_isalpha(at[1]) && at[1] != '/')
            at = scan_for(at + 1, end, *rest->data, '<', '<');
        at = at < end && *at != '<' ? at + 1 : rest->data;
    } else {
        while (at < end && !scan_is_space(*at) && !strchr("<>\"'", *at))
            at++;
    }
    Slice value = slice_between(rest->data, at);
    *rest = slice_between(at, end);
    return value;
}

/* Takes an attribute off `rest` and appends it, or returns false if there is none. */
static bool copy_attribute(Buffer *out, Slice *rest)
{
    Slice name = xml_scan_name(slice_trim_start(*rest));
    if (name.length == 0)
        return false;
    Slice after = slice_trim_start(slice_between(slice_end(name), slice_end(*rest)));
    Slice value = {slice_end(name), 0};
    if (slice_starts_with(after, slice_of("="))) {
        after = slice_trim_start(slice_after(after, 1));
        value = take_value(&after);
    }
    append_line_ends(out, slice_between(rest->data, value.data));
    *rest = slice_between(slice_end(value), slice_end(*rest));
    const char *quote = value.length && (*value.data == '"' || *value.data == '\'') ? "" : "\"";
    append(out, slice_of(" "));
    append(out, name);
    append(out, slice_of("="));
    append(out, slice_of(quote));
    append_text(out, value);
    append(out, slice_of(quote));
    return true;
}

static void close_innermost(Repair *repair)
{
    append(repair->out, slice_of("</"));
    append(repair->out, repair->open[--repair->depth].name);
    append(repair->out, slice_of(">"));
}

static bool names_match(Slice a, Slice b)
{
    return a.length == b.length && g_ascii_strncasecmp(a.data, b.data, a.length) == 0;
}

static bool is_item(Slice name)
{
    static const char *const items[] = {"item", "entry", NULL};
    return scan_is_any_of(xml_scan_local_name(name), items);
}

/* Ends the innermost element, whose end tag is missing. An item or a channel keeps its contents. */
static void end_unclosed(Repair *repair)
{
    const OpenElement *element = &repair->open[repair->depth - 1];
    if (is_item(element->name) || names_match(element->name, slice_of("channel"))) {
        close_innermost(repair);
    } else {
        repair->out->data[element->slash] = '/';
        repair->depth--;
    }
}

/* Returns the length of the start tag at the start of `text`, or 0 if it is none after all. */
static size_t copy_start_tag(Repair *repair, Slice text)
{
    Buffer *out = repair->out;
    OpenElement element = {.name = xml_scan_name(slice_after(text, 1))};
    if (element.name.length == 0)
        return 0;
    if (repair->depth > 1 && is_item(element.name) && is_item(repair->open[repair->depth - 1].name))
        close_innermost(repair);
    element.start = out->length;
    Slice rest = slice_between(slice_end(element.name), slice_end(text));
    append(out, slice_between(text.data, rest.data));
    for (int count = 0; count < MOST_ATTRIBUTES && copy_attribute(out, &rest);)
        count++;
    Slice closing = slice_trim_start(rest);
    bool is_empty = slice_starts_with(closing, slice_of("/>"));
    if (!is_empty && !slice_starts_with(closing, slice_of(">"))) {
        out->length = element.start;
        return 0;
    }
    append_line_ends(out, slice_between(rest.data, closing.data));
    element.slash = out->length;
    bool opens = !is_empty && repair->depth < DEEPEST_ELEMENT;
    append(out, slice_of(opens ? " >" : "/>"));
    if (opens)
        repair->open[repair->depth++] = element;
    return (size_t)(closing.data - text.data) + is_empty + 1;
}

/* Returns the length of the end tag at the start of `text`, or 0 if it is none after all. */
static size_t copy_end_tag(Repair *repair, Slice text)
{
    Slice name = xml_scan_name(slice_after(text, strlen("</")));
    Slice closing = slice_trim_start(slice_between(slice_end(name), slice_end(text)));
    if (name.length == 0 || !slice_starts_with(closing, slice_of(">")))
        return 0;
    append_line_ends(repair->out, slice_between(text.data, closing.data));
    size_t depth = repair->depth;
    while (depth > 0 && !names_match(repair->open[depth - 1].name, name))
        depth--;
    if (depth > 0) {
        while (repair->depth > depth)
            end_unclosed(repair);
        close_innermost(repair);
    }
    return (size_t)(closing.data - text.data) + 1;
}

/* Copies the markup that `text` starts with, and returns its length. */
static size_t copy_markup(Repair *repair, Slice text)
{
    size_t length = xml_scan_cdata(text);
    if (length) {
        Slice section = {text.data, length};
        append_allowed(repair->out, section);
        if (!slice_ends_with(section, slice_of(CDATA_END)))
            append(repair->out, slice_of(CDATA_END));
        return length;
    }
    length = xml_scan_ignored(text);
    if (length) {
        append_line_ends(repair->out, (Slice){text.data, length});
        return length;
    }
    length = slice_starts_with(text, slice_of("</")) ? copy_end_tag(repair, text)
                                                     : copy_start_tag(repair, text);
    if (length == 0)
        append_character(repair->out, '<');
    return MAX(length, 1);
}

static void drop_open_item(Repair *repair)
{
    for (size_t depth = 1; depth < repair->depth; depth++) {
        if (is_item(repair->open[depth].name)) {
            repair->out->length = repair->open[depth].start;
            repair->depth = depth;
        }
    }
}

bool xml_repair(Slice text, Buffer *out)
{
    Repair repair = {.out = out};
    Slice rest = xml_scan_root(text);
    append_line_ends(out, slice_between(text.data, rest.data));
    while (rest.length) {
        rest = slice_after(rest, copy_markup(&repair, rest));
        if (repair.depth == 0)
            return true;
        const char *next = memchr(rest.data, '<', rest.length) ?: slice_end(rest);
        append_text(out, slice_between(rest.data, next));
        rest = slice_between(next, slice_end(rest));
    }
    drop_open_item(&repair);
    while (repair.depth > 0)
        close_innermost(&repair);
    return false;
}
