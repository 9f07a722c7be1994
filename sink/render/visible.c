#include "sink/render/visible.h"

enum {
    DELETE = 0x7F,
    LAST_C1_CONTROL = 0x9F,
    CONTROL_PICTURES = 0x2400,
    REPLACEMENT_CHARACTER = 0xFFFD,
    FIRST_EMBEDDING = 0x202A,
    LAST_OVERRIDE = 0x202E,
    FIRST_ISOLATE = 0x2066,
    LAST_ISOLATE = 0x2069,
    LONGEST_ESCAPE = sizeof "\\u0000",
};

static bool is_dangerous(gunichar character)
{
    return character < ' ' || (character >= DELETE && character <= LAST_C1_CONTROL) ||
           (character >= FIRST_EMBEDDING && character <= LAST_OVERRIDE) ||
           (character >= FIRST_ISOLATE && character <= LAST_ISOLATE);
}

/* Copies up to the next dangerous character and returns where that is, or `end`. */
static const char *copy_harmless(const char *start, const char *end, Buffer *out)
{
    const char *at = start;
    while (at < end) {
        if (*at >= ' ' && (unsigned char)*at < DELETE)
            at++;
        else if (g_utf8_next_char(at) <= end && !is_dangerous(g_utf8_get_char(at)))
            at = g_utf8_next_char(at);
        else
            break;
    }
    buffer_append(out, start, (size_t)(at - start));
    return at;
}

static gunichar stand_in(const char *at, const char *end, Spacing spacing)
{
    unsigned char byte = (unsigned char)*at;
    if (byte == '\t' || byte == '\n' || (byte == '\r' && at + 1 < end && at[1] == '\n'))
        return spacing == SPACING_KEEP ? byte : ' ';
    return byte < ' ' ? CONTROL_PICTURES + byte : REPLACEMENT_CHARACTER;
}

void visible_append(Slice text, Spacing spacing, Buffer *out)
{
    if (text.length == 0)
        return;
    const char *end = text.data + text.length;
    for (const char *at = text.data; at < end && (at = copy_harmless(at, end, out)) < end;
         at = g_utf8_next_char(at)) {
        char *room = buffer_reserve(out, LONGEST_ESCAPE);
        out->length += (size_t)g_unichar_to_utf8(stand_in(at, end, spacing), room);
    }
}

void visible_append_json(Slice json, Buffer *out)
{
    if (json.length == 0)
        return;
    const char *end = json.data + json.length;
    for (const char *at = json.data; at < end && (at = copy_harmless(at, end, out)) < end;
         at = g_utf8_next_char(at)) {
        char *room = buffer_reserve(out, LONGEST_ESCAPE);
        /* Valid JSON holds a raw C0 control only as white space between values. */
        if ((unsigned char)*at < ' ')
            BUFFER_PUSH(out, char, *at == '\n' ? '\n' : ' ');
        else
            out->length += (size_t)g_snprintf(room, LONGEST_ESCAPE, "\\u%04x", g_utf8_get_char(at));
    }
}

size_t visible_width(Slice text)
{
    size_t width = 0;
    for (size_t at = 0; at < text.length;
         at = (size_t)(g_utf8_next_char(text.data + at) - text.data)) {
        gunichar character = g_utf8_get_char(text.data + at);
        if (character < DELETE)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}
