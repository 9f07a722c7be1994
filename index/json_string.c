#include "index/json_string.h"

#include <simde/x86/sse2.h>

enum {
    LANES = sizeof(simde__m128i),
    LAST_CONTROL = 0x1f,
    HEX_DIGIT_BITS = 4,
    HEX_DIGIT = 0xf
};

static bool needs_escape(unsigned char byte)
{
    return byte <= LAST_CONTROL || byte == '"' || byte == '\\';
}

static unsigned escape_mask(const char *bytes)
{
    simde__m128i text = simde_mm_loadu_si128((const simde__m128i *)bytes);
    simde__m128i lowered = simde_mm_min_epu8(text, simde_mm_set1_epi8(LAST_CONTROL));
    simde__m128i quotes = simde_mm_or_si128(simde_mm_cmpeq_epi8(text, simde_mm_set1_epi8('"')),
                                            simde_mm_cmpeq_epi8(text, simde_mm_set1_epi8('\\')));
    return (unsigned)simde_mm_movemask_epi8(
        simde_mm_or_si128(simde_mm_cmpeq_epi8(lowered, text), quotes));
}

/* The first byte at or after `at` that needs an escape, or the length. */
static size_t next_escape(Slice text, size_t at)
{
    for (; at + LANES <= text.length; at += LANES) {
        unsigned mask = escape_mask(text.data + at);
        if (mask)
            return at + (size_t)__builtin_ctz(mask);
    }
    while (at < text.length && !needs_escape((unsigned char)text.data[at]))
        at++;
    return at;
}

static void append_escape(unsigned char byte, Buffer *out)
{
    static const char letters['\\' + 1] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                           ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789abcdef";
    if (letters[byte]) {
        char brief[] = {'\\', letters[byte]};
        buffer_append(out, brief, sizeof brief);
    } else {
        char full[] = {'\\', 'u', '0', '0', hex[byte >> HEX_DIGIT_BITS], hex[byte & HEX_DIGIT]};
        buffer_append(out, full, sizeof full);
    }
}

bool json_string_needs_escapes(Slice text)
{
    return next_escape(text, 0) < text.length;
}

void json_string_escape(Slice text, Buffer *out)
{
    for (size_t at = 0; at < text.length;) {
        size_t plain_end = next_escape(text, at);
        buffer_append(out, text.data + at, plain_end - at);
        if (plain_end < text.length)
            append_escape((unsigned char)text.data[plain_end], out);
        at = plain_end + 1;
    }
}
