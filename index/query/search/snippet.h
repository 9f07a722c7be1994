/* Cuts a few lines of plain text out of a story, around its matches. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/search.h"

/* A zeroed Snippet is ready to use, and can be used for one hit after another. */
typedef struct {
    Buffer text;
    Buffer highlights;
    Buffer sentence;
} Snippet;

void snippet_clear(Snippet *snippet);

/* Makes the snippet of the matcher's open story, and points `hit` at it. It comes from the body,
 * unless only the title has matches or text. */
void snippet_make(Snippet *snippet, Matcher *matcher, SearchHit *hit);

/* The sentence of that number in the matcher's open story, as plain text. A very long one is cut.
 * The text is valid until the next call. */
Slice snippet_sentence(Snippet *snippet, Matcher *matcher, uint32_t number);
