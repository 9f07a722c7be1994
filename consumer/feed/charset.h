/* Converts an XML document to UTF-8. Feeds often declare the wrong encoding, so the bytes are
 * believed before the labels. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* Whether `head` starts with the byte-order mark of UTF-16, or with a `<` in that encoding. */
bool charset_is_utf16(Slice head);

/* Returns `document` itself if it is UTF-8, and otherwise its conversion, which lies in `scratch`.
 * The encoding is the one that its XML declaration names, or else `served_as`, which may be NULL.
 * With neither, stray bytes are read as Windows-1252. The result's data is NULL if there are so
 * many of them that the text must be in another script. */
Slice charset_to_utf8(Slice document, const char *served_as, Buffer *scratch);
