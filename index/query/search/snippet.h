/* A few lines of a story around its matches. */
#pragma once

#include "index/query/match/matcher.h"
#include "index/query/search.h"

/* Zero it to begin. */
typedef struct {
    Buffer text;
    Buffer highlights;
} Snippet;

void snippet_clear(Snippet *snippet);

/* Makes the snippet of the matcher's open story, and points `hit` at it. It comes from the body,
 * unless only the title has matches or text. */
void snippet_make(Snippet *snippet, Matcher *matcher, SearchHit *hit);
