/* Verifies phrases in a story's text, which takes the place of a position index. The text is
 * scanned for the codes of each phrase's rarest word, its anchor. Wherever one is found, the tokens
 * on both sides are compared with the rest of the phrase. */
#pragma once

#include "index/query/match/text/span_list.h"

/* Visits the matches of a phrase in the matcher's open story. Given an OR, it finds all the phrases
 * among its children in one pass, and ignores its other children. It visits at least the matches
 * that lie within `region`. Returns false if the visitor or a failure stopped it. */
bool phrases_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                   void *data);
