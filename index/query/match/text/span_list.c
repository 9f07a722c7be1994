#include "index/query/match/text/span_list.h"

#include <stdlib.h>

static bool overlap(Span a, Span b)
{
    return a.begin < b.end && b.begin < a.end;
}

bool span_list_add(Span match, void *data)
{
    SpanList *list = data;
    size_t count = span_list_count(list);
    Span *last = count ? &span_list_items(list)[count - 1] : NULL;
    if (last && overlap(*last, match))
        *last = (Span){MIN(last->begin, match.begin), MAX(last->end, match.end)};
    else
        BUFFER_PUSH(span_list_stack(list), Span, match);
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const char *left = ((const Span *)a)->begin;
    const char *right = ((const Span *)b)->begin;
    return (left > right) - (left < right);
}

void span_list_normalise(const SpanList *list)
{
    size_t count = span_list_count(list);
    if (count < 2)
        return;
    Span *spans = span_list_items(list);
    qsort(spans, count, sizeof(Span), compare_starts);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (overlap(spans[last], spans[i]))
            spans[last].end = MAX(spans[last].end, spans[i].end);
        else
            spans[++last] = spans[i];
    }
    span_list_truncate(list, last + 1);
}
