#include "index/query/parse/builder.h"

#include "base/error.h"

void *query_builder_fail(QueryBuilder *builder, const char *place, const char *format, ...)
{
    if (builder->error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    builder->column = (size_t)g_utf8_pointer_to_offset(builder->query->text, place) + 1;
    builder->error =
        g_error_new(TIDINGS_ERROR, ERROR_USAGE, "column %zu: %s", builder->column, message);
    return NULL;
}

QueryNode *query_builder_node(QueryBuilder *builder, QueryNodeKind kind, const char *source)
{
    QueryNode *node = ARENA_ARRAY(&builder->query->arena, QueryNode, 1);
    *node = (QueryNode){.kind = kind, .source = source, .index = builder->query->node_count++};
    return node;
}

QueryNode *query_builder_parent(QueryBuilder *builder, QueryNodeKind kind,
                                QueryNode *const *children, size_t count)
{
    QueryNode *node = query_builder_node(builder, kind, children[0]->source);
    node->children = arena_copy(&builder->query->arena, children, count * sizeof(QueryNode *));
    node->child_count = count;
    return node;
}
