/* Matches NEAR and phrases with slop. Only the rarest operand is sought in the whole text. Around
 * each of its matches, the other operands are sought in a window. They are then placed outwards
 * from it, without overlapping, for as long as the tokens skipped do not exceed the slop. */
#pragma once

#include "index/query/match/text/span_list.h"

/* Visits the matches of one operand within a region, as spans_visit does. */
typedef bool (*OperandFinder)(Matcher *matcher, const QueryNode *operand, Span region,
                              SpanVisitor visit, void *data);

/* Visits the matches of a NEAR in the matcher's open story: at least all that lie within `region`,
 * and some perhaps more than once. Returns false if the visitor or a failure stopped it. */
bool near_visit(Matcher *matcher, const QueryNode *node, Span region, OperandFinder find_operand,
                SpanVisitor visit, void *data);

/* Visits each match of an operand that takes part in some match of the NEAR. One arrangement is
 * enough to show that, so this is far quicker than near_visit when the distance is large. */
void near_visit_operands(Matcher *matcher, const QueryNode *node, OperandFinder find_operand,
                         SpanVisitor visit, void *data);
