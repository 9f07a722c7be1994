#include "base/error.h"
#include "index/query/limits.h"
#include "index/query/parse/tree.h"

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

static Query *parse(const char *text, Corpus corpus, bool is_where, size_t *column, GError **error)
{
    g_autoptr(Query) query = g_new0(Query, 1);
    atomic_init(&query->references, 1);
    query->corpus = corpus;
    Slice kept = arena_text(&query->arena, (Slice){text, strnlen(text, LIMIT_QUERY_BYTES + 1)});
    query->text = kept.data;

    QueryBuilder builder = {.query = query};
    const char *invalid = NULL;
    if (kept.length > LIMIT_QUERY_BYTES)
        query_builder_fail(&builder, kept.data,
                           "the query is longer than %d bytes; split it into several",
                           LIMIT_QUERY_BYTES);
    else if (!g_utf8_validate(kept.data, -1, &invalid))
        query_builder_fail(&builder, invalid,
                           "this is not UTF-8; check the terminal's or file's encoding");
    else
        query->root = tree_parse(&builder);
    if (!builder.error)
        tree_check(&builder, is_where);
    if (!builder.error)
        return g_steal_pointer(&query);
    if (column)
        *column = builder.column;
    g_propagate_error(error, builder.error);
    return NULL;
}

Query *query_parse(const char *text, Corpus corpus, size_t *column, GError **error)
{
    return parse(text, corpus, false, column, error);
}

Query *query_parse_where(const char *text, Corpus corpus, size_t *column, GError **error)
{
    return parse(text, corpus, true, column, error);
}

Query *query_ref(Query *query)
{
    atomic_fetch_add(&query->references, 1);
    return query;
}

void query_unref(Query *query)
{
    if (!query || atomic_fetch_sub(&query->references, 1) > 1)
        return;
    arena_clear(&query->arena);
    g_free(query);
}

const char *query_text(const Query *query)
{
    return query->text;
}

Corpus query_corpus(const Query *query)
{
    return query->corpus;
}
