/* Cuts a few lines of plain text out of a story, around its matches. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/search.h"

/* A zeroed Snippet is ready to use, and can be used for one hit after another. */
typedef struct {
    Buffer text;
    Buffer highlights;
} Snippet;

void snippet_clear(Snippet *snippet);

/* Makes the snippet of the matcher's open story, and points `hit` at it. It comes from the body,
 * unless only the title has matches or text. */
void snippet_make(Snippet *snippet, Matcher *matcher, SearchHit *hit);
