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

/* Takes `length` bytes off the front of `rest`. False, with nothing taken, if it has fewer. */
static inline bool slice_take(Slice *rest, size_t length, Slice *taken)
{
    if (length > rest->length)
        return false;
    *taken = (Slice){rest->data, length};
    if (length)
        *rest = (Slice){rest->data + length, rest->length - length};
    return true;
}

/* As slice_take, but copies the `size` bytes into `copy`. */
static inline bool slice_take_copy(Slice *rest, void *copy, size_t size)
{
    Slice taken;
    return slice_take(rest, size, &taken) && memcpy(copy, taken.data, size);
}
