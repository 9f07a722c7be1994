/* Most news URLs repeat the title: `/2022/03/oil-prices-rise-1234`. Those runs are half of a URL's
 * bytes, so they are stored as references into the title, which is kept anyway. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* Each appends to `out`. `url` is valid UTF-8. */
void slug_pack(Slice url, Slice title, Buffer *out);
void slug_unpack(Slice packed, Slice title, Buffer *out);
