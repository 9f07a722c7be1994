#include "sink/render/delimited.h"

#include "sink/render/paint.h"

/* Spreadsheets skip leading space and quotes, and treat full-width signs like ASCII ones. */
static bool looks_like_formula(Slice text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    while (text.length && (g_ascii_isspace(text.data[0]) || text.data[0] == '"'))
        text = (Slice){text.data + 1, text.length - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (slice_starts_with(text, slice_of(signs[i])))
            return true;
    return false;
}

bool delimited_is_plain_name(Slice text)
{
    for (const char *at = text.data; at < text.data + text.length; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && !(*at && strchr(" _.&+-@", *at)))
            return false;
    return true;
}

/* A semicolon or a tab also needs quotes, because some spreadsheets split cells at them. */
static bool needs_quotes(Slice text)
{
    for (const char *special = ",\"\n;\t"; *special; special++)
        if (memchr(text.data, *special, text.length))
            return true;
    return false;
}

void delimited_csv_cell(Slice text, Buffer *out)
{
    bool quoted = needs_quotes(text);
    if (quoted)
        text_append(out, "\"");
    if (looks_like_formula(text))
        text_append(out, "'");
    for (const char *quote; (quote = memchr(text.data, '"', text.length));) {
        size_t taken = (size_t)(quote - text.data) + 1;
        buffer_append(out, text.data, taken);
        text_append(out, "\"");
        text = (Slice){quote + 1, text.length - taken};
    }
    buffer_append(out, text.data, text.length);
    if (quoted)
        text_append(out, "\"");
}

void delimited_tsv_cell(Slice text, Buffer *out)
{
    static const char letters[UCHAR_MAX + 1] = {
        ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    if (looks_like_formula(text))
        text_append(out, "'");
    char *to = buffer_reserve(out, 2 * text.length);
    for (size_t i = 0; i < text.length; i++) {
        char letter = letters[(unsigned char)text.data[i]];
        if (letter)
            *to++ = '\\';
        *to++ = letter ? letter : text.data[i];
    }
    out->length = (size_t)(to - out->data);
}
