#include "index/query/parse/builder.h"

#include "base/error.h"
#include "index/limits.h"

void query_builder_init(QueryBuilder *builder, const char *text, Corpus corpus)
{
    Query *query = g_new0(Query, 1);
    atomic_init(&query->references, 1);
    query->corpus = corpus;
    Slice kept = arena_text(&query->arena, (Slice){text, strnlen(text, LIMIT_QUERY_BYTES + 1)});
    query->text = kept.data;

    *builder = (QueryBuilder){.query = query};
    const char *invalid = NULL;
    if (kept.length > LIMIT_QUERY_BYTES)
        query_builder_fail(builder, kept.data,
                           "the query is longer than %d bytes; split it into several",
                           LIMIT_QUERY_BYTES);
    else if (!g_utf8_validate(kept.data, -1, &invalid))
        query_builder_fail(builder, invalid,
                           "this is not UTF-8; check the terminal's or file's encoding");
}

void query_builder_clear(QueryBuilder *builder)
{
    g_clear_pointer(&builder->query, query_unref);
    g_clear_pointer(&builder->mistake, g_free);
}

void *query_builder_fail(QueryBuilder *builder, const char *place, const char *format, ...)
{
    if (builder->mistake)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    builder->mistake = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    builder->place = (size_t)(place - builder->query->text);
    return NULL;
}

Query *query_builder_finish(const QueryBuilder *builder, size_t *column, GError **error)
{
    if (!builder->mistake)
        return query_ref(builder->query);
    const char *text = builder->query->text;
    size_t found = (size_t)g_utf8_pointer_to_offset(text, text + builder->place) + 1;
    if (column)
        *column = found;
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "column %zu: %s", found, builder->mistake);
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
