/* Where a node matches in the matcher's open story. The meaning of every operator on text is here
 * and in the files that this header names; postings only spare these functions work. */
#pragma once

#include "index/query/match/matcher.h"

/* Takes a match, and returns whether it wants more. */
typedef bool (*SpanVisitor)(Span match, void *data);

/* Visits the matches of a node that may stand in NEAR: at least all that lie within `region`, in no
 * particular order, perhaps more than once. False if the visitor or a failure ended it. */
bool spans_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                 void *data);

/* The same for only the phrases in a node's plan. */
bool phrases_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                   void *data);

/* Whether spans_visit finds any. */
bool spans_exist(Matcher *matcher, const QueryNode *node, Span region);

/* The same for spans_visit_phrases. */
bool phrases_exist(Matcher *matcher, const QueryNode *node, Span region);

/* A visitor that appends to the Buffer that is its context. */
bool spans_append(Span match, void *buffer);

/* near.c: spans_visit for NEAR. */
bool near_visit(Matcher *matcher, const QueryNode *node, Span region, SpanVisitor visit,
                void *data);

/* surroundings.c: whether what is beside a token suits an atom that is `particular`. */
bool token_boundaries_match(Matcher *matcher, const Atom *atom, Span field, Span token);

/* marks.c: whether the story matches any kind of node. */
bool story_matches(Matcher *matcher, const QueryNode *node);

/* In the two below, the story is known to match the whole query. */

/* The query's matches in order, with those that overlap joined; valid until the query context is
 * next used. With `words_only`, what stands among the operands of a NEAR is left out. */
const Span *story_marks(Matcher *matcher, bool words_only, size_t *count);

/* See tally.h. */
int story_query_tone(Matcher *matcher);
