#include "index/query/match/text/at_least.h"

#include <stdlib.h>

enum {
    /* A NEAR can match in very many ways, so the list is pruned when it has grown by this much. */
    PRUNE_AFTER = 4096
};

/* Matches that are apart from each other, chosen as they come. */
typedef struct {
    size_t count;
    const char *end; /* of the last one chosen */
} Choice;

typedef struct {
    SpanList matches;
    size_t wanted;
    size_t prune_at;
    /* Matches mostly come in order, so this usually finds enough before the text is read whole. */
    Choice so_far;
} MatchCounter;

static void choose_if_apart(Choice *choice, Span match)
{
    if (match.begin >= choice->end)
        *choice = (Choice){choice->count + 1, match.end};
}

/* By their ends, and then the shorter first. */
static int compare_ends(const void *a, const void *b)
{
    const Span *left = a;
    const Span *right = b;
    if (left->end != right->end)
        return left->end < right->end ? -1 : 1;
    return (left->begin < right->begin) - (left->begin > right->begin);
}

/* Sorts the matches by their ends, and drops each that contains another, which could be chosen in
 * its place. That leaves at most one for each token. */
static void keep_innermost(const SpanList *list)
{
    size_t count = span_list_count(list);
    if (count < 2)
        return;
    Span *spans = span_list_items(list);
    qsort(spans, count, sizeof(Span), compare_ends);
    size_t last = 0;
    for (size_t i = 1; i < count; i++)
        if (spans[i].begin > spans[last].begin)
            spans[++last] = spans[i];
    span_list_truncate(list, last + 1);
}

static bool count_match(Span match, void *data)
{
    MatchCounter *counter = data;
    choose_if_apart(&counter->so_far, match);
    BUFFER_PUSH(span_list_stack(&counter->matches), Span, match);
    if (span_list_count(&counter->matches) >= counter->prune_at) {
        keep_innermost(&counter->matches);
        counter->prune_at = 2 * span_list_count(&counter->matches) + PRUNE_AFTER;
    }
    return counter->so_far.count < counter->wanted;
}

static bool has_enough(Matcher *matcher, const QueryNode *node, OperandFinder find_operand)
{
    Span text = matcher_text(matcher);
    MatchCounter counter = {span_list_start(matcher), node->at_least, PRUNE_AFTER, {0, text.begin}};
    find_operand(matcher, node->children[0], text, count_match, &counter);
    Choice best = counter.so_far;
    if (best.count < counter.wanted && span_list_count(&counter.matches) >= counter.wanted) {
        /* Always taking the match that ends first gives the most. */
        keep_innermost(&counter.matches);
        best = (Choice){0, text.begin};
        for (size_t i = 0; i < span_list_count(&counter.matches); i++)
            choose_if_apart(&best, span_list_items(&counter.matches)[i]);
    }
    span_list_truncate(&counter.matches, 0);
    return best.count >= counter.wanted;
}

bool at_least_holds(Matcher *matcher, const QueryNode *node, OperandFinder find_operand)
{
    if (!matcher->verdicts)
        matcher->verdicts = ARENA_ZEROS(matcher->arena, NodeVerdict, matcher->query->node_count);
    NodeVerdict *verdict = &matcher->verdicts[node->index];
    if (verdict->opening != matcher->openings)
        *verdict = (NodeVerdict){matcher->openings, has_enough(matcher, node, find_operand)};
    return verdict->holds;
}
