/* Makes untrusted text safe to print on a terminal, and measures its width. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

typedef enum {
    SPACING_FLATTEN, /* tabs and line ends become spaces */
    SPACING_KEEP,    /* tabs, LF and CR LF stay */
} Spacing;

/* Appends `text`, which is valid UTF-8, with a printable sign in place of each control character
 * and of each character that overrides the direction of the text after it. */
void visible_append(Slice text, Spacing spacing, Buffer *out);

/* Appends JSON text, with \u escapes for the characters that visible_append would replace. */
void visible_append_json(Slice json, Buffer *out);

/* The number of terminal cells that `text`, which is valid UTF-8, occupies. */
size_t visible_width(Slice text);
