/* Small functions for scanning bytes, shared by the readers of all formats. */
#pragma once

#include "base/lanes.h"
#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline const char *slice_end(Slice text)
{
    return text.data + text.length;
}

static inline Slice slice_between(const char *begin, const char *end)
{
    return (Slice){begin, (size_t)(end - begin)};
}

static inline Slice slice_after(Slice text, size_t count)
{
    return (Slice){text.data + count, text.length - count};
}

static inline bool slice_ends_with(Slice text, Slice suffix)
{
    return text.length >= suffix.length &&
           slice_equal(slice_after(text, text.length - suffix.length), suffix);
}

/* Nearly every byte fails the comparison, which is cheaper than a look-up in GLib's table. */
static inline bool scan_is_space(char byte)
{
    return (unsigned char)byte <= ' ' && g_ascii_isspace(byte);
}

static inline Slice slice_trim_start(Slice text)
{
    while (text.length && scan_is_space(text.data[0]))
        text = slice_after(text, 1);
    return text;
}

static inline Slice slice_trim(Slice text)
{
    text = slice_trim_start(text);
    while (text.length && scan_is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

/* Ignores the case of ASCII letters. `words` ends with NULL. */
static inline bool scan_is_any_of(Slice text, const char *const *words)
{
    for (; text.length && *words; words++)
        if (text.length == strlen(*words) && !g_ascii_strncasecmp(text.data, *words, text.length))
            return true;
    return false;
}

/* Skips a byte-order mark. One can start any line, because files may have been joined with cat. */
static inline Slice scan_past_mark(Slice text)
{
    Slice mark = slice_of(BYTE_ORDER_MARK);
    return slice_starts_with(text, mark) ? slice_after(text, mark.length) : text;
}

/* Whether the text has a control character other than white space, as plain text does not. */
static inline bool scan_has_controls(Slice text)
{
    for (size_t i = 0; i < text.length; i++)
        if (g_ascii_iscntrl(text.data[i]) && !g_ascii_isspace(text.data[i]))
            return true;
    return false;
}

/* Takes the first line, without its end, off `rest`. */
static inline Slice scan_line(Slice *rest)
{
    const char *end = memchr(rest->data, '\n', rest->length);
    Slice line = end ? slice_between(rest->data, end) : *rest;
    *rest = slice_after(*rest, line.length + (end != NULL));
    return line;
}

static inline uint64_t scan_count_lines(Slice text)
{
    uint64_t count = 0;
    const char *end = slice_end(text);
    for (const char *at = text.data; at < end && (at = memchr(at, '\n', end - at)); at++)
        count++;
    return count;
}

/* Returns the first byte that equals `a`, `b` or `c`, or else `end`. scan_for is the vector
 * version. */
static inline const char *scan_for_plain(const char *at, const char *end, char a, char b, char c)
{
    while (at < end && *at != a && *at != b && *at != c)
        at++;
    return at;
}

static inline const char *scan_for(const char *at, const char *end, char a, char b, char c)
{
    if (end - at < LANES)
        return scan_for_plain(at, end, a, b, c);
    /* The last block overlaps the one before it, which spares a loop over the remaining bytes. */
    for (const char *last = end - LANES;; at += MIN(last - at, LANES)) {
        Lanes bytes = lanes_load(at);
        uint64_t found = lanes_mask(lanes_or(
            lanes_equal(bytes, a), lanes_or(lanes_equal(bytes, b), lanes_equal(bytes, c))));
        if (found)
            return at + __builtin_ctzll(found);
        if (at == last)
            return end;
    }
}

/* Validates UTF-8. Unlike GLib's function, it accepts NUL bytes. */
static inline bool scan_is_utf8(Slice text)
{
    const char *stop = NULL;
    while (text.length && !g_utf8_validate_len(text.data, text.length, &stop)) {
        if (*stop != '\0')
            return false;
        text = slice_between(stop + 1, slice_end(text));
    }
    return true;
}
