/* The words of a hit that a snippet highlights. */
#pragma once

#include "index/query/match/matcher.h"

/* Returns the query's matches in the matcher's open story, which must be a hit. They are in order
 * and do not overlap. For a NEAR they are its operands, without the words that stand between them.
 * The result is NULL if there are none, and is valid until the query context is next used. */
const Span *story_highlights(Matcher *matcher, size_t *count);
