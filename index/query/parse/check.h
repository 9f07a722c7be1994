/* The pass that follows parsing. It works out each node's derived properties, and refuses queries
 * that are well formed but have no meaning, such as NEAR with a tag as an operand. */
#pragma once

#include "index/query/parse/builder.h"

/* Records any mistake in the builder, and does nothing if there is one already. `is_where` says
 * that the query is a --where filter. */
void tree_check(QueryBuilder *builder, bool is_where);
