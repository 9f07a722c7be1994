/* A list of matches in the story that is being read. All lists share one stack in the query
 * context, so that matching allocates nothing. A list runs from where the stack ended when it was
 * started up to the top, and so it includes the spans of any list that was started after it. */
#pragma once

#include "index/query/match/matcher.h"

/* Receives a match, and returns whether it wants more. */
typedef bool (*SpanVisitor)(Span match, void *data);

static inline bool span_stop_at_first(G_GNUC_UNUSED Span match, G_GNUC_UNUSED void *data)
{
    return false;
}

typedef struct {
    Matcher *matcher;
    size_t base; /* the index of its first span in the stack */
} SpanList;

static inline Buffer *span_list_stack(const SpanList *list)
{
    return &list->matcher->context->match_spans;
}

static inline SpanList span_list_start(Matcher *matcher)
{
    return (SpanList){matcher, BUFFER_COUNT(&matcher->context->match_spans, Span)};
}

static inline size_t span_list_count(const SpanList *list)
{
    return BUFFER_COUNT(span_list_stack(list), Span) - list->base;
}

/* Returns NULL if the list is empty. The pointer is valid until a span is added to any list. */
static inline Span *span_list_items(const SpanList *list)
{
    return span_list_count(list) ? BUFFER_ITEMS(span_list_stack(list), Span) + list->base : NULL;
}

/* Keeps the first `count` spans. Whoever starts a list ends by truncating it to 0, unless its spans
 * are meant for an enclosing list. */
static inline void span_list_truncate(const SpanList *list, size_t count)
{
    span_list_stack(list)->length = (list->base + count) * sizeof(Span);
}

/* A SpanVisitor that adds to the SpanList `data`. A match that overlaps the list's last span is
 * joined to it, because a NEAR may match in very many ways around one word. */
bool span_list_add(Span match, void *data);

/* Sorts the spans by their start, and joins those that overlap. */
void span_list_normalise(const SpanList *list);
