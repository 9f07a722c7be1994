#include "consumer/feed/charset.h"

#include "base/scan.h"

#include <unicode/ucnv.h>

#define WESTERN "windows-1252"
#define ESCAPE '\x1b'

enum {
    DECLARATION_BYTES = 1024,
    UTF8_GROWTH = 4, /* the most bytes that one byte of an encoding becomes */
    /* Western text has no run of this many bytes outside ASCII, while other scripts are made of
     * them. A document is in another script if one byte in FOREIGN_ONE_IN starts such a run. */
    FOREIGN_RUN = 4,
    FOREIGN_ONE_IN = 100,
};

/* Publishers name an encoding and use its superset, as browsers let them. */
static const struct {
    const char *const labels[4];
    const char *superset;
} supersets[] = {
    {{"us-ascii", "iso-8859-1", "latin1", NULL}, WESTERN},
    {{"gb2312", "gbk", "gb_2312-80", NULL}, "gb18030"},
    {{"euc-kr", "ks_c_5601-1987", NULL}, "windows-949"},
    {{"iso-8859-9", NULL}, "windows-1254"},
    {{"tis-620", "iso-8859-11", NULL}, "windows-874"},
};

static const char *utf16_name(Slice head)
{
    if (slice_starts_with(head, slice_of("\xff\xfe")) || slice_starts_with(head, (Slice){"<\0", 2}))
        return "UTF-16LE";
    if (slice_starts_with(head, slice_of("\xfe\xff")) || slice_starts_with(head, (Slice){"\0<", 2}))
        return "UTF-16BE";
    return NULL;
}

bool charset_is_utf16(Slice head)
{
    return utf16_name(head) != NULL;
}

/* Returns a new copy of the encoding's name in the XML declaration, or NULL. */
static char *declared_label(Slice document)
{
    g_autofree char *head = g_strndup(document.data, MIN(document.length, DECLARATION_BYTES));
    const char *declaration = strstr(head, "<?xml");
    const char *end = declaration ? strchr(declaration, '>') : NULL;
    const char *label = end ? g_strstr_len(declaration, end - declaration, "encoding") : NULL;
    if (!label)
        return NULL;
    label += strlen("encoding");
    label += strspn(label, " \t\r\n=\"'");
    return g_strndup(label, strcspn(label, " \t\r\n\"'?>"));
}

/* Returns the converter for a label, or NULL if that is unknown or names a form of Unicode, which
 * the bytes have already been found not to be. */
static const char *legacy_converter(const char *label)
{
    if (!label || g_ascii_strncasecmp(label, "utf", strlen("utf")) == 0)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(supersets); i++)
        if (scan_is_any_of(slice_of(label), supersets[i].labels))
            return supersets[i].superset;
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_countAliases(label, &status) > 0 ? label : NULL;
}

/* Appends the conversion, in which a byte that the encoding lacks is a replacement character. */
static void append_converted(Slice text, const char *converter, Buffer *out)
{
    size_t room = UTF8_GROWTH * text.length;
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = ucnv_convert("UTF-8", converter, buffer_reserve(out, room), (int32_t)room,
                                  text.data, (int32_t)text.length, &status);
    out->length += U_SUCCESS(status) ? (size_t)length : 0;
}

static size_t count_high_bytes(Slice text)
{
    size_t count = 0;
    while (count < MIN(text.length, FOREIGN_RUN) && (unsigned char)text.data[count] > G_MAXINT8)
        count++;
    return count;
}

/* Keeps what is valid UTF-8, since a feed may join texts from several databases. */
static bool append_mixed(Slice text, Buffer *out)
{
    size_t runs_left = text.length / FOREIGN_ONE_IN + 1;
    for (const char *stop = NULL; !g_utf8_validate_len(text.data, text.length, &stop);) {
        buffer_append(out, text.data, (size_t)(stop - text.data));
        text = slice_between(stop, slice_end(text));
        if (count_high_bytes(text) == FOREIGN_RUN && runs_left-- == 0)
            return false;
        append_converted((Slice){stop, 1}, WESTERN, out);
        text = slice_after(text, 1);
    }
    buffer_append(out, text.data, text.length);
    return true;
}

Slice charset_to_utf8(Slice document, const char *served_as, Buffer *scratch)
{
    g_autofree char *declared = declared_label(document);
    /* The ISO 2022 encodings use only bytes of ASCII, between escape sequences. */
    bool is_escaped = declared && !g_ascii_strncasecmp(declared, "iso-2022", strlen("iso-2022")) &&
                      memchr(document.data, ESCAPE, document.length);
    const char *converter = utf16_name(document);
    if (!converter && !is_escaped && scan_is_utf8(document))
        return document;
    converter = converter ?: legacy_converter(declared) ?: legacy_converter(served_as);
    scratch->length = 0;
    if (converter)
        append_converted(document, converter, scratch);
    else if (!append_mixed(document, scratch))
        return (Slice){0};
    return (Slice){scratch->data, scratch->length};
}
