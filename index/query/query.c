#include "base/error.h"
#include "index/query/limits.h"
#include "index/query/parse/tree.h"

void *draft_refuse(Draft *draft, const char *place, const char *format, ...)
{
    if (draft->error)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    draft->column = (size_t)g_utf8_pointer_to_offset(draft->query->text, place) + 1;
    draft->error =
        g_error_new(TIDINGS_ERROR, ERROR_USAGE, "column %zu: %s", draft->column, message);
    return NULL;
}

QueryNode *draft_node(Draft *draft, NodeKind kind, const char *source)
{
    QueryNode *node = ARENA_ARRAY(&draft->query->arena, QueryNode, 1);
    *node = (QueryNode){.kind = kind, .source = source, .index = draft->query->node_count++};
    return node;
}

QueryNode *draft_parent(Draft *draft, NodeKind kind, QueryNode *const *children, size_t count)
{
    QueryNode *node = draft_node(draft, kind, children[0]->source);
    node->children = arena_copy(&draft->query->arena, children, count * sizeof(QueryNode *));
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

    Draft draft = {.query = query};
    const char *invalid = NULL;
    if (kept.length > LIMIT_QUERY_BYTES)
        draft_refuse(&draft, kept.data, "the query is longer than %d bytes; split it into several",
                     LIMIT_QUERY_BYTES);
    else if (!g_utf8_validate(kept.data, -1, &invalid))
        draft_refuse(&draft, invalid, "this is not UTF-8; check the terminal's or file's encoding");
    else
        query->root = tree_parse(&draft);
    if (!draft.error)
        tree_check(&draft, is_where);
    if (!draft.error)
        return g_steal_pointer(&query);
    if (column)
        *column = draft.column;
    g_propagate_error(error, draft.error);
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
