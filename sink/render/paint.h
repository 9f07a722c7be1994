/* Terminal colours, and small ways to append to a Buffer of text. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#define PAINT_RESET "\x1b[0m"
#define PAINT_BOLD "\x1b[1m"
#define PAINT_DIM "\x1b[2m"
#define PAINT_MATCH "\x1b[1;33m"
#define PAINT_RED "\x1b[31m"
#define PAINT_GREEN "\x1b[32m"
#define PAINT_YELLOW "\x1b[33m"
#define PAINT_BLUE "\x1b[34m"
#define PAINT_MAGENTA "\x1b[35m"
#define PAINT_CYAN "\x1b[36m"

static inline Slice text_of(const Buffer *buffer)
{
    return (Slice){buffer->data ? buffer->data : "", buffer->length};
}

static inline void text_append(Buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static inline void text_pad(Buffer *out, size_t spaces)
{
    memset(buffer_extend(out, spaces), ' ', spaces);
}

static inline void text_paint(Buffer *out, bool colour, const char *paint)
{
    if (colour)
        text_append(out, paint);
}
