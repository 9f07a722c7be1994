#include "index/query/query.h"

#include "index/query/limits.h"
#include "index/query/parse/check.h"
#include "index/query/parse/parser.h"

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
