/* A story laid out for reading: a line of time, source and tone, then title, snippet, the sentence
 * that weighed most, and URL. */
#pragma once

#include "index/query/search.h"
#include "index/segment/story.h"

/* Matches are in colour, or without it between square brackets. */
void story_card_append(StoryReader *reader, const SearchHit *hit, GTimeZone *zone, bool colour,
                       Buffer *out);
