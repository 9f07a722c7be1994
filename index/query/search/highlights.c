#include "index/query/search/highlights.h"

#include "index/query/match/text/story_match.h"

/* Replaces the matches of a NEAR with the matches of its operands that lie within them. */
static void narrow_to_operands(const SpanList *whole, const QueryNode *near)
{
    span_list_normalise(whole);
    size_t count = span_list_count(whole);
    for (size_t i = 0; i < count; i++) {
        for (size_t operand = 0; operand < near->child_count; operand++) {
            SpanList words = span_list_start(whole->matcher);
            spans_visit(whole->matcher, near->children[operand], span_list_items(whole)[i],
                        span_list_add, &words);
        }
    }
    size_t kept = span_list_count(whole) - count;
    if (kept > 0)
        memmove(span_list_items(whole), span_list_items(whole) + count, kept * sizeof(Span));
    span_list_truncate(whole, kept);
}

const Span *story_highlights(Matcher *matcher, size_t *count)
{
    SpanList list = span_list_start(matcher);
    story_push_matches(matcher, matcher->query->root, true, narrow_to_operands);
    span_list_normalise(&list);
    const Span *spans = span_list_items(&list);
    *count = span_list_count(&list);
    span_list_truncate(&list, 0);
    return spans;
}
