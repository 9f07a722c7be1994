/* A matcher for a helper thread (parallel.h), since one thread uses a matcher at a time. */
#pragma once

#include "index/query/match/matcher.h"

/* Binds the query of `original` to the same segment, in the segment arena of `context`. It reads
 * only what never changes in `original`, which another thread may be using. */
static inline void matcher_init_for_helper(Matcher *matcher, QueryContext *context,
                                           const Matcher *original)
{
    matcher_init(matcher, context, &context->segment_arena, original->query, original->segment);
    matcher->name = original->name;
}
