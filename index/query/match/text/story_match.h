/* Evaluates a query tree against the text of one story, the one that the matcher has open. This
 * defines what every operator means; postings and prefilters only spare it work. The recursion over
 * the tree is all here, and it calls phrase_match.h, near.h, except.h, at_least.h and match_tone.h.
 */
#pragma once

#include "index/query/tone/match_tone.h"

/* Whether the story matches a node of any kind. */
bool story_matches(Matcher *matcher, const QueryNode *node);

/* Visits the matches of a node that is allowed as an operand of NEAR. It visits at least all those
 * that lie within `region`, in no particular order, and may visit one more than once. Returns false
 * if the visitor or a failure stopped it. */
bool spans_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                 void *data);

/* Whether spans_visit would find a match. */
bool spans_exist(Matcher *matcher, const QueryNode *node, Span region);

/* Whether a match covers the byte at `place`. It may also say so for a match close by. */
bool spans_exist_at(Matcher *matcher, const QueryNode *node, const char *place);

/* Returns whether the story matches the node. If it does, the matches are added to the SpanList
 * that the caller has started. A caller that knows that the story matches sets `known`, so that
 * tags, tone and NOT are not evaluated again. The matches of a NEAR are those of its operands
 * that take part in it. */
bool story_push_matches(Matcher *matcher, const QueryNode *node, bool known);

/* The query's tone in the story, which must be a hit. tally.h defines that tone. */
StoryScore story_query_tone(Matcher *matcher);
