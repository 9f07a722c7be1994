/* Cuts text into pieces (form.h), 64 bytes at a time. Vector code marks the ASCII letters and the
 * bytes that need a closer look; pieces start wherever the marks change. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

/* Zero it to begin, and keep it to reuse its memory. */
typedef struct {
    Buffer text;   /* copies, end to end */
    Buffer blocks; /* the marks */
    Buffer
        starts; /* a uint32_t a piece and one for the end: offset * 2 + (follows implied space) */
} Scanner;

void scanner_clear(Scanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_clear)

/* Adds the pieces of `text`, and returns how many. Bytes from `visible` on are a gap. */
size_t scanner_split(Scanner *scanner, Slice text, size_t visible);

/* Adds one piece, which is `parts` joined. */
void scanner_add_piece(Scanner *scanner, const Slice *parts, size_t count);

static inline void scanner_empty(Scanner *scanner)
{
    scanner->text.length = scanner->starts.length = 0;
}

/* A piece, given `starts` and the text or its copy. */
static inline Slice scanner_piece(const char *text, const uint32_t *starts, size_t index)
{
    uint32_t begin = starts[index] >> 1;
    uint32_t end = (starts[index + 1] >> 1) - (starts[index + 1] & 1);
    return (Slice){text + begin, end - begin};
}
