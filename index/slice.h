/* Bytes that someone else owns. They may hold NULs and need not end in one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t length;
} Slice;

static inline Slice slice_of(const char *string)
{
    return (Slice){string, strlen(string)};
}

/* Orders by unsigned bytes, which for UTF-8 is by code point. */
static inline int slice_compare(Slice a, Slice b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

static inline bool slice_equal(Slice a, Slice b)
{
    return a.length == b.length && slice_compare(a, b) == 0;
}

static inline bool slice_starts_with(Slice text, Slice prefix)
{
    return text.length >= prefix.length && slice_equal((Slice){text.data, prefix.length}, prefix);
}
