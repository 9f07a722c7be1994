/* Matches EXCEPT. For each match of the left side, the right side is sought just around it. */
#pragma once

#include "index/query/match/text/near.h"

/* Visits the matches of the node's first child that lie within no match of its second, as
 * spans_visit does. */
bool except_visit(Matcher *matcher, const QueryNode *node, Span region, OperandFinder find_operand,
                  SpanVisitor visit, void *data);
