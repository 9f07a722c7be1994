/* A recursive-descent parser for the query language. The operator that binds least comes first:
 *
 *     any      = all { OR all }
 *     all      = negation { [AND] negation }
 *     negation = { NOT | - } chain
 *     chain    = operand { NEAR/n operand }
 *     operand  = { name: | = } ( word | "phrase"[~n] | ( any ) )
 */
#pragma once

#include "index/query/parse/builder.h"

/* Parses the text of the builder's query. Returns the root, or NULL after recording a mistake. */
QueryNode *tree_parse(QueryBuilder *builder);
