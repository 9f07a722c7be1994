/* A query while it is being parsed, and the first mistake found in its text. */
#pragma once

#include "index/query/parse/tree.h"

/* The part of a query's text that a watch's query is to replace, in bytes from its start. */
typedef struct {
    size_t begin;
    size_t end;
    const char *name; /* NULL for the prefix watch:, which is replaced by nothing */
} WatchReference;

typedef struct {
    Query *query;
    /* Gets a WatchReference for each watch:NAME, in order. If it is NULL, those are mistakes. */
    GArray *references;
    char *mistake; /* NULL if there is none */
    size_t place;  /* where the mistake is, in bytes from the start of the text */
} QueryBuilder;

/* Starts a query with a copy of `text`, and records a mistake if that is too long or not UTF-8. */
void query_builder_init(QueryBuilder *builder, const char *text, Corpus corpus);
void query_builder_clear(QueryBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QueryBuilder, query_builder_clear)

/* Records a mistake at `place`, which points into the query's text, unless one is recorded already.
 * Returns NULL, so that a parsing function can return its result. */
void *query_builder_fail(QueryBuilder *builder, const char *place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns a new reference to the query. After a mistake it fails as query_parse does. */
Query *query_builder_finish(const QueryBuilder *builder, size_t *column, GError **error);

/* Makes a node that the query owns. `source` is where the node starts in the query's text. */
QueryNode *query_builder_node(QueryBuilder *builder, QueryNodeKind kind, const char *source);

/* Makes a node with a copy of the list `children`, which is not empty. */
QueryNode *query_builder_parent(QueryBuilder *builder, QueryNodeKind kind,
                                QueryNode *const *children, size_t count);
