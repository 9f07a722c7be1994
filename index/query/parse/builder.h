/* A query while it is being parsed, and the first mistake found in its text. */
#pragma once

#include "index/query/parse/tree.h"

typedef struct {
    Query *query;
    GError *error;
    size_t column; /* where the mistake is, in characters from 1 */
} QueryBuilder;

/* Records a mistake at `place`, which points into the query's text, unless one is recorded already.
 * Returns NULL, so that a parsing function can return its result. */
void *query_builder_fail(QueryBuilder *builder, const char *place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Makes a node that the query owns. `source` is where the node starts in the query's text. */
QueryNode *query_builder_node(QueryBuilder *builder, QueryNodeKind kind, const char *source);

/* Makes a node with a copy of the list `children`, which is not empty. */
QueryNode *query_builder_parent(QueryBuilder *builder, QueryNodeKind kind,
                                QueryNode *const *children, size_t count);
