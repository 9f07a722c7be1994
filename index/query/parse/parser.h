/* A recursive-descent parser for the query language. The operator that binds least comes first:
 *
 *     any      = all { OR all }
 *     all      = negation { [AND] negation }
 *     negation = { NOT | - } chain
 *     chain    = except { NEAR/n except }
 *     except   = operand { EXCEPT operand }
 *     operand  = { name: | = } ( word | "phrase"[~n] | ( any ) | filter( any ) | atleastN( any ) )
 */
#pragma once

#include "index/query/parse/builder.h"

/* The prefix whose values are the names of watches. */
#define WATCH_FIELD "watch"
#define LEAD_FIELD "lead"

/* A tag may have either of those names, and a query then writes it after this, as in tag.lead:x.
 * No tag's own name has a dot. */
#define TAG_PREFIX "tag."

/* `name` is in lower case. */
bool tag_needs_prefix(Slice name);

/* Parses the text of the builder's query, and sets its root or records a mistake. It does nothing
 * if there is a mistake already. */
void tree_parse(QueryBuilder *builder);
