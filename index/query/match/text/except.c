#include "index/query/match/text/except.h"

typedef struct {
    Matcher *matcher;
    const QueryNode *excluded;
    OperandFinder find_operand;
    SpanVisitor visit;
    void *data;
} Exclusion;

static bool stop_if_around(Span match, void *data)
{
    const Span *inner = data;
    return match.begin > inner->begin || match.end < inner->end;
}

static bool visit_unless_excluded(Span match, void *data)
{
    const Exclusion *exclusion = data;
    Matcher *matcher = exclusion->matcher;
    /* A match around this one has at least one of its tokens within it. */
    Span around = matcher_around(matcher, match, exclusion->excluded->longest - 1);
    if (exclusion->find_operand(matcher, exclusion->excluded, around, stop_if_around, &match))
        return exclusion->visit(match, exclusion->data);
    return !matcher->context->failure;
}

bool except_visit(Matcher *matcher, const QueryNode *node, Span region, OperandFinder find_operand,
                  SpanVisitor visit, void *data)
{
    Exclusion exclusion = {matcher, node->children[1], find_operand, visit, data};
    return find_operand(matcher, node->children[0], region, visit_unless_excluded, &exclusion);
}
