#include "index/query/search/highlights.h"

#include "index/query/match/text/story_match.h"

const Span *story_highlights(Matcher *matcher, size_t *count)
{
    SpanList list = span_list_start(matcher);
    story_push_matches(matcher, matcher->query->root, true);
    span_list_normalise(&list);
    const Span *spans = span_list_items(&list);
    *count = span_list_count(&list);
    span_list_truncate(&list, 0);
    return spans;
}
