#include "base/json_string.h"

#include "base/lanes.h"

enum {
    LAST_CONTROL = 0x1f,
    HEX_DIGIT_BITS = 4,
    HEX_DIGIT = 0xf
};

static bool needs_escape(unsigned char byte)
{
    return byte <= LAST_CONTROL || byte == '"' || byte == '\\';
}

static uint64_t escape_mask(const char *text)
{
    Lanes bytes = lanes_load(text);
    Lanes quotes = lanes_or(lanes_equal(bytes, '"'), lanes_equal(bytes, '\\'));
    return lanes_mask(lanes_or(quotes, lanes_within(bytes, 0, LAST_CONTROL)));
}

/* The first byte at or after `at` that needs an escape, or the length. */
static size_t next_escape(Slice text, size_t at)
{
    for (; at + LANES <= text.length; at += LANES) {
        uint64_t mask = escape_mask(text.data + at);
        if (mask)
            return at + (size_t)__builtin_ctzll(mask);
    }
    if (text.length >= LANES) {
        size_t last = text.length - LANES;
        return at + (size_t)__builtin_ctzll((escape_mask(text.data + last) | 1U << LANES) >>
                                            (at - last));
    }
    while (at < text.length && !needs_escape((unsigned char)text.data[at]))
        at++;
    return at;
}

static char *write_escape(unsigned char byte, char *out)
{
    static const char letters['\\' + 1] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                           ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789abcdef";
    if (letters[byte])
        return mempcpy(out, (char[]){'\\', letters[byte]}, 2);
    char full[] = {'\\', 'u', '0', '0', hex[byte >> HEX_DIGIT_BITS], hex[byte & HEX_DIGIT]};
    return mempcpy(out, full, sizeof full);
}

bool json_string_needs_escapes(Slice text)
{
    return next_escape(text, 0) < text.length;
}

void json_string_escape(Slice text, Buffer *out)
{
    for (size_t at = 0; at < text.length; at++) {
        size_t plain = next_escape(text, at) - at;
        char *next = mempcpy(buffer_reserve(out, plain + sizeof "\\u0000"), text.data + at, plain);
        at += plain;
        if (at < text.length)
            next = write_escape((unsigned char)text.data[at], next);
        out->length = (size_t)(next - out->data);
    }
}
