/* Brings the engine's watches and scopes in line with the list. */
#include "window/watch/state.h"

static void scope_free(void *pointer)
{
    WatchScope *scope = pointer;
    counter_clear(&scope->totals);
    g_clear_pointer(&scope->where, query_unref);
    g_free(scope);
}

static void tracked_free(Tracked *tracked)
{
    counter_clear(&tracked->hits);
    g_clear_pointer(&tracked->query, query_unref);
    watch_free(tracked->watch);
    g_free(tracked);
}

/* The scope of `where` in `scopes`, moved there from the engine's or made if need be. */
static WatchScope *adopt_scope(WatchEngine *engine, GHashTable *scopes, const char *where,
                               GError **error)
{
    const char *text = where ? where : "";
    WatchScope *scope = g_hash_table_lookup(scopes, text);
    if (scope)
        return scope;
    void *key = NULL;
    void *kept = NULL;
    if (engine->scopes && g_hash_table_steal_extended(engine->scopes, text, &key, &kept)) {
        g_hash_table_insert(scopes, key, kept);
        return kept;
    }
    Query *query = where ? query_parse_where(where, engine->config.corpus, NULL, error) : NULL;
    if (where && !query)
        return NULL;
    scope = g_new0(WatchScope, 1);
    scope->totals.where = scope->where = query;
    g_hash_table_insert(scopes, g_strdup(text), scope);
    return scope;
}

static Tracked *tracked_new(WatchEngine *engine, GHashTable *scopes, const Watch *watch)
{
    Tracked *tracked = g_new0(Tracked, 1);
    tracked->watch = watch_new(watch->name, watch->query, watch->where);
    tracked->last_spike = HOUR_NO_START;
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query = query_parse(watch->query, engine->config.corpus, NULL, &error);
    tracked->scope = query ? adopt_scope(engine, scopes, watch->where, &error) : NULL;
    if (!tracked->scope) {
        g_warning("watch '%s' cannot be counted: %s", watch->name, error->message);
        tracked->hits.error = g_strdup(error->message);
        return tracked;
    }
    tracked->hits.query = tracked->query = g_steal_pointer(&query);
    tracked->hits.where = tracked->scope->where;
    return tracked;
}

static GPtrArray *list_counters(GHashTable *scopes, const GPtrArray *watches)
{
    GPtrArray *counters = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scopes);
    for (void *scope = NULL; g_hash_table_iter_next(&iterator, NULL, &scope);)
        g_ptr_array_add(counters, &((WatchScope *)scope)->totals);
    for (guint i = 0; i < watches->len; i++) {
        Tracked *tracked = watches->pdata[i];
        if (tracked->query)
            g_ptr_array_add(counters, &tracked->hits);
    }
    return counters;
}

void roster_set(WatchEngine *engine, GPtrArray *watches)
{
    g_autoptr(GHashTable) scopes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free);
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = g_ptr_array_sized_new(watches->len);
    size_t added = 0;
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        Tracked *tracked = g_hash_table_lookup(engine->by_name, watch->name);
        if (!tracked || !watch_means_the_same(tracked->watch, watch)) {
            tracked = tracked_new(engine, scopes, watch);
            added++;
        } else if (tracked->scope) {
            adopt_scope(engine, scopes, watch->where, NULL);
        }
        g_ptr_array_add(all, tracked);
        g_hash_table_insert(by_name, tracked->watch->name, tracked);
    }
    g_ptr_array_unref(watches);
    g_clear_pointer(&engine->counters, g_ptr_array_unref);
    engine->counters = list_counters(scopes, all);

    g_autoptr(GPtrArray) earlier = engine->tracked;
    pthread_mutex_lock(&engine->lock);
    g_hash_table_unref(engine->by_name);
    engine->by_name = by_name;
    engine->tracked = all;
    engine->stats.watches = all->len;
    engine->stats.loading += added;
    if (added || all->len != earlier->len) {
        engine->stats.list_generation++;
        engine_end_generation(engine, HOUR_NO_END);
    }
    pthread_mutex_unlock(&engine->lock);

    for (guint i = 0; i < earlier->len; i++) {
        Tracked *tracked = earlier->pdata[i];
        if (g_hash_table_lookup(by_name, tracked->watch->name) != tracked)
            tracked_free(tracked);
    }
    g_clear_pointer(&engine->scopes, g_hash_table_unref);
    engine->scopes = g_steal_pointer(&scopes);
}
