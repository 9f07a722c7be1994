#include "index/query/match/text/story_match.h"

#include "index/query/match/text/at_least.h"
#include "index/query/match/text/except.h"
#include "index/query/match/text/near.h"
#include "index/query/match/text/phrase_match.h"
#include "index/tone/tone.h"

static bool visit_alternatives(Matcher *matcher, const QueryNode *node, Span region,
                               SpanVisitor visit, void *data)
{
    if (!phrases_visit(matcher, node, region, visit, data))
        return false;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->kind != NODE_PHRASE &&
            !spans_visit(matcher, node->children[i], region, visit, data))
            return false;
    return true;
}

/* Visits an AND that is an operand. One of its children has words, and the others are conditions on
 * the whole story. */
static bool visit_filtered(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                           void *data)
{
    const QueryNode *words = node->children[matcher_plan(matcher, node)->rarest];
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i] != words && !story_matches(matcher, node->children[i]))
            return !matcher->context->failure;
    return spans_visit(matcher, words, region, visit, data);
}

bool spans_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                 void *data)
{
    switch (node->kind) {
    case NODE_NEAR:
        return near_visit(matcher, node, region, spans_visit, visit, data);
    case NODE_OR:
        return visit_alternatives(matcher, node, region, visit, data);
    case NODE_AND:
        return visit_filtered(matcher, node, region, visit, data);
    case NODE_EXCEPT:
        return except_visit(matcher, node, region, spans_visit, visit, data);
    case NODE_AT_LEAST:
        return at_least_holds(matcher, node, spans_visit)
                   ? spans_visit(matcher, node->children[0], region, visit, data)
                   : !matcher->context->failure;
    default:
        return phrases_visit(matcher, node, region, visit, data);
    }
}

bool spans_exist(Matcher *matcher, const QueryNode *node, Span region)
{
    return !spans_visit(matcher, node, region, span_stop_at_first, NULL);
}

bool spans_exist_at(Matcher *matcher, const QueryNode *node, const char *place)
{
    return spans_exist(matcher, node,
                       matcher_around(matcher, (Span){place, place + 1}, node->longest));
}

static bool phrases_exist(Matcher *matcher, const QueryNode *node, Span region)
{
    return !phrases_visit(matcher, node, region, span_stop_at_first, NULL);
}

static bool tone_matches(Matcher *matcher, const QueryNode *node)
{
    SpanList list = span_list_start(matcher);
    for (size_t i = 0; node->subject && i < node->subject->child_count; i++) {
        const QueryNode *child = node->subject->children[i];
        if (child->has_words && !child->has_tone)
            story_push_matches(matcher, child, false);
    }
    int tone = span_list_take_tone(&list).tone;
    return tone != TONE_UNKNOWN &&
           (tone > TONE_NEUTRAL_MAX) - (tone < -TONE_NEUTRAL_MAX) == node->tone_sign;
}

static bool label_matches(Matcher *matcher, const QueryNode *node)
{
    Span labels = span_of(matcher->codes.labels);
    for (Span piece = {labels.begin, labels.begin}; piece.end < labels.end;) {
        piece = piece_after(matcher, labels, piece.end);
        if (matcher_accepts(matcher, &node->atoms[0], piece_form(matcher, piece)))
            return true;
    }
    return false;
}

static bool any_child_matches(Matcher *matcher, const QueryNode *node)
{
    if (phrases_exist(matcher, node, matcher_text(matcher)))
        return true;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->kind != NODE_PHRASE && story_matches(matcher, node->children[i]))
            return true;
    return false;
}

bool story_matches(Matcher *matcher, const QueryNode *node)
{
    switch (node->kind) {
    case NODE_EVERYTHING:
        return true;
    case NODE_LABEL:
        return label_matches(matcher, node);
    case NODE_TONE:
        return tone_matches(matcher, node);
    case NODE_NOT:
        return !story_matches(matcher, node->children[0]);
    case NODE_OR:
        return any_child_matches(matcher, node);
    case NODE_AT_LEAST:
        return at_least_holds(matcher, node, spans_visit);
    case NODE_AND:
        for (size_t i = 0; i < node->child_count; i++)
            if (!story_matches(matcher, node->children[i]))
                return false;
        return true;
    default:
        return spans_exist(matcher, node, matcher_text(matcher));
    }
}

bool story_push_matches(Matcher *matcher, const QueryNode *node, bool known)
{
    if (!node->has_words)
        return known || story_matches(matcher, node);
    if (node->kind == NODE_AT_LEAST)
        return (known || story_matches(matcher, node)) &&
               story_push_matches(matcher, node->children[0], known);
    SpanList own = span_list_start(matcher);
    if (node->kind == NODE_EXCEPT) {
        spans_visit(matcher, node, matcher_text(matcher), span_list_add, &own);
        return span_list_count(&own) > 0;
    }
    if (node->kind == NODE_AND) {
        for (size_t i = 0; i < node->child_count; i++) {
            if (!story_push_matches(matcher, node->children[i], known)) {
                span_list_truncate(&own, 0);
                return false;
            }
        }
        return true;
    }
    if (node->kind == NODE_NEAR) {
        near_visit_operands(matcher, node, spans_visit, span_list_add, &own);
        return span_list_count(&own) > 0;
    }
    phrases_visit(matcher, node, matcher_text(matcher), span_list_add, &own);
    bool matches = span_list_count(&own) > 0;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->kind != NODE_PHRASE)
            matches |= story_push_matches(matcher, node->children[i], false);
    return matches;
}

StoryScore story_query_tone(Matcher *matcher)
{
    SpanList list = span_list_start(matcher);
    story_push_matches(matcher, matcher->query->root, true);
    return span_list_take_tone(&list);
}
