/* Cuts text into pieces (form.h), 64 bytes at a time. Vector code builds bitmasks of the ASCII
 * letters and digits, and of the bytes that need scalar handling. A piece starts wherever a run of
 * letters begins or ends, and at the cuts that the scalar code adds. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

#include <stdint.h>

/* A zeroed Scanner is ready for use. Keep it between texts to reuse its memory. */
typedef struct {
    Buffer text;   /* copies of the texts, end to end */
    Buffer blocks; /* the bitmasks of the text being split */
    Buffer
        /* A uint32_t for each piece, and one for the end. It holds the offset times two, plus one
         * if the piece follows an implied space. */
        starts;
} Scanner;

void scanner_clear(Scanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_clear)

/* Adds the pieces of `text`, and returns how many. Bytes from `visible` on are a gap. */
size_t scanner_split(Scanner *scanner, Slice text, size_t visible);

/* Adds a single piece, made by concatenating `parts`. */
void scanner_add_piece(Scanner *scanner, const Slice *parts, size_t count);

static inline void scanner_empty(Scanner *scanner)
{
    scanner->text.length = scanner->starts.length = 0;
}

/* Returns the piece at `index`. `text` is the scanner's copy, or the original if it has split only
 * one. */
static inline Slice scanner_piece(const char *text, const uint32_t *starts, size_t index)
{
    uint32_t begin = starts[index] >> 1;
    uint32_t end = (starts[index + 1] >> 1) - (starts[index + 1] & 1);
    return (Slice){text + begin, end - begin};
}
