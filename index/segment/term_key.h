/* A term's key is its first eight bytes, as a number that sorts as they do. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

/* A segment keeps the key of the last of every so many terms. */
enum {
    TERMS_A_KEY = 32
};

/* The bits of a key that a text of this length leaves empty. */
static inline uint64_t term_key_absent(size_t length)
{
    return length < sizeof(uint64_t) ? UINT64_MAX >> CHAR_BIT * length : 0;
}

/* Eight bytes of `text` can be read. */
static inline uint64_t term_key_padded(Slice text)
{
    uint64_t bytes;
    memcpy(&bytes, text.data, sizeof bytes);
    return GUINT64_FROM_BE(bytes) & ~term_key_absent(text.length);
}

static inline uint64_t term_key(Slice text)
{
    uint64_t key = 0;
    for (size_t i = 0; i < MIN(text.length, sizeof key); i++)
        key |= (uint64_t)(uint8_t)text.data[i] << CHAR_BIT * (sizeof key - 1 - i);
    return key;
}
