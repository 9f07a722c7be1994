/* Rewrites a feed as well-formed XML. libxml2's own recovery loses text, and whole items, after the
 * first fault, so the faults that real feeds have are mended before it sees them:
 *
 *  - A bare `&` or `<`, and an entity of HTML, become the characters that were meant.
 *  - Control characters are dropped.
 *  - An element that is never closed, such as <br>, becomes an empty one. An end tag that closes
 *    nothing is dropped.
 *
 * Comments and the document type are left out, so the parser meets no entity to expand or to fetch.
 * Every line keeps its number. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"

/* Appends the first document in `text`, which is UTF-8. Returns false if it ends before its root
 * element does. The <item> or <entry> that is open at that point is then left out. */
bool xml_repair(Slice text, Buffer *out);
