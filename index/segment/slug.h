/* Most news URLs repeat the title: `/2022/03/oil-prices-rise-1234`. Those words are half of a URL's
 * bytes, so they are stored as references into the title, which is kept anyway. docs/format.md
 * describes the references. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* A packed URL never holds these bytes, so either can end one. */
enum {
    SLUG_UNUSED_FIRST = 0xfd,
    SLUG_UNUSED_LAST = 0xfe,
};

/* Appends to `out`. `url` is valid UTF-8. */
void slug_pack(Slice url, Slice title, Buffer *out);

/* Appends to `out`. Sixteen bytes past the end of `packed` are readable. */
void slug_unpack(Slice packed, Slice title, Buffer *out);
