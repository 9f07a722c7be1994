#include "index/query/query.h"

#include "index/query/parse/check.h"
#include "index/query/parse/parser.h"

static Query *parse(const char *text, Corpus corpus, bool is_where, size_t *column, GError **error)
{
    g_auto(QueryBuilder) builder;
    query_builder_init(&builder, text, corpus);
    tree_parse(&builder);
    tree_check(&builder, is_where);
    return query_builder_finish(&builder, column, error);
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

bool query_has_tone(const Query *query)
{
    return query && query->root->has_tone;
}
