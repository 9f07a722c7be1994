#include "consumer/json/document.h"

#include "base/scan.h"

#include <jansson.h>

G_STATIC_ASSERT((int)BUFFER_SLACK >= (int)DOM_PADDING);

enum {
    ESCAPE_LENGTH = sizeof "\\uFFFD" - 1,
    HEXADECIMAL = 16,
    SURROGATE_MASK = 0xfc00,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SAFE_NUMBER_LENGTH = 18, /* a number this long without an exponent fits in 64 bits */
};

void document_clear(Document *document)
{
    g_clear_pointer(&document->dom, dom_free);
    buffer_clear(&document->spelled);
    buffer_clear(&document->masked);
}

/* Appends `text` to both `spelled` and `masked`, and returns its copy in `masked`. */
static char *keep(Document *document, Slice text)
{
    buffer_append(&document->spelled, text.data, text.length);
    buffer_append(&document->masked, text.data, text.length);
    return document->masked.data + document->masked.length - text.length;
}

/* Returns HIGH_SURROGATE or LOW_SURROGATE if `at` starts the \u escape of one, and otherwise 0. */
static int surrogate_at(const char *at, const char *end)
{
    if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
        return 0;
    int unit = 0;
    for (const char *digit = at + 2; digit < at + ESCAPE_LENGTH; digit++) {
        if (!g_ascii_isxdigit(*digit))
            return 0;
        unit = unit * HEXADECIMAL + g_ascii_xdigit_value(*digit);
    }
    unit &= SURROGATE_MASK;
    return unit == HIGH_SURROGATE || unit == LOW_SURROGATE ? unit : 0;
}

static const char *mask_string(Document *document, const char *quote, const char *end)
{
    const char *kept = quote;
    const char *at = quote + 1;
    while ((at = scan_for(at, end, '"', '\\', '\\')) < end && *at != '"') {
        int half = surrogate_at(at, end);
        if (half == HIGH_SURROGATE && surrogate_at(at + ESCAPE_LENGTH, end) == LOW_SURROGATE) {
            at += 2 * ESCAPE_LENGTH;
        } else if (half) {
            keep(document, slice_between(kept, at));
            memcpy(keep(document, (Slice){at, ESCAPE_LENGTH}), "\\uFFFD", ESCAPE_LENGTH);
            kept = at += ESCAPE_LENGTH;
        } else {
            at += MIN(2, end - at);
        }
    }
    at += at < end;
    keep(document, slice_between(kept, at));
    return at;
}

static bool skip_digits(const char **at, const char *end)
{
    const char *begin = *at;
    while (*at < end && g_ascii_isdigit(**at))
        (*at)++;
    return *at > begin;
}

static bool skip_one_of(const char **at, const char *end, char a, char b)
{
    bool found = *at < end && (**at == a || **at == b);
    *at += found;
    return found;
}

/* Whether `word` is a well-formed number that might overflow. */
static bool is_large_number(Slice word)
{
    const char *at = word.data;
    const char *end = slice_end(word);
    skip_one_of(&at, end, '-', '-');
    if (!skip_one_of(&at, end, '0', '0') && !skip_digits(&at, end))
        return false;
    if (skip_one_of(&at, end, '.', '.') && !skip_digits(&at, end))
        return false;
    if (!skip_one_of(&at, end, 'e', 'E'))
        return at == end && word.length > SAFE_NUMBER_LENGTH;
    skip_one_of(&at, end, '+', '-');
    return skip_digits(&at, end) && at == end;
}

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

static const char *mask_word(Document *document, const char *at, const char *end)
{
    Slice word = {at, 0};
    for (; at < end && is_word_byte(*at); at++)
        word.length++;
    if (slice_equal(word, slice_of("NaN")) || slice_equal(word, slice_of("Infinity")) ||
        slice_equal(word, slice_of("-Infinity")))
        word = slice_of("null");
    char *masked = keep(document, word);
    if (is_large_number(word)) {
        memset(masked, ' ', word.length);
        masked[0] = '0';
    }
    return at;
}

static void mask(Document *document, Slice text)
{
    document->spelled.length = document->masked.length = 0;
    const char *end = slice_end(text);
    for (const char *at = text.data; at < end;) {
        const char *begin = at;
        while (at < end && *at != '"' && !is_word_byte(*at))
            at++;
        keep(document, slice_between(begin, at));
        if (at < end)
            at = *at == '"' ? mask_string(document, at, end) : mask_word(document, at, end);
    }
}

DomStatus document_parse(Document *document, Slice text, const JsonNode **root)
{
    if (!document->dom)
        document->dom = dom_new();
    DomStatus status = dom_parse(document->dom, text, text.data, root);
    if (status != DOM_MALFORMED)
        return status;
    mask(document, text);
    return dom_parse(document->dom, (Slice){document->masked.data, document->masked.length},
                     document->spelled.data, root);
}

/* `position` is just past the token that jansson did not expect. */
static bool has_trailing_comma(const Buffer *text, size_t position)
{
    if (position == 0 || position > text->length)
        return false;
    char token = text->data[position - 1];
    return (token == '}' || token == ']') &&
           slice_ends_with(slice_trim((Slice){text->data, position - 1}), slice_of(","));
}

char *document_explain(const Document *document)
{
    json_error_t error;
    json_t *value = json_loadb(document->masked.length ? document->masked.data : "",
                               document->masked.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (value) {
        json_decref(value);
        return g_strdup("not valid JSON");
    }
    bool comma = json_error_code(&error) == json_error_invalid_syntax &&
                 has_trailing_comma(&document->masked, (size_t)error.position);
    g_autofree char *cause =
        g_utf8_make_valid(comma ? "a comma after the last item" : error.text, -1);
    if (error.line > 1)
        return g_strdup_printf("not valid JSON: %s, at column %d of the record's line %d", cause,
                               error.column, error.line);
    return g_strdup_printf("not valid JSON: %s, at column %d", cause, error.column);
}
