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

/* Parses the text of the builder's query, and sets its root or records a mistake. It does nothing
 * if there is a mistake already. */
void tree_parse(QueryBuilder *builder);
