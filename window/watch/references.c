#include "window/watch/references.h"

#include "base/error.h"

/* A refusal names at most this many watches. */
enum {
    NAMED_USERS = 5
};

bool watch_may_use_others(const Watch *watch)
{
    return query_may_name_watches(watch->query) || query_may_name_watches(watch->where);
}

WatchQueries *watch_references_index(const GPtrArray *watches)
{
    WatchQueries *index = watch_queries_new();
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        watch_queries_add(index, watch->name, (WatchDefinition){watch->query, watch->where});
    }
    return index;
}

static void set_expansion(Watch *watch, WatchDefinition written)
{
    g_free(watch->expanded_query);
    g_free(watch->expanded_where);
    watch->expanded_query = g_strdup(written.query);
    watch->expanded_where = g_strdup(written.where);
}

void watch_references_expand(GPtrArray *watches)
{
    g_autoptr(WatchQueries) index = NULL;
    for (guint i = 0; i < watches->len; i++) {
        Watch *watch = watches->pdata[i];
        if (!watch_may_use_others(watch))
            continue;
        index = index ? index : watch_references_index(watches);
        WatchDefinition written = {0};
        watch_queries_write_out(index, watch->name, &written, NULL);
        set_expansion(watch, written);
    }
}

bool watch_references_parse(WatchQueries *index, const Watch *watch, Corpus corpus, GError **error)
{
    g_autoptr(Query) query = watch_queries_parse(index, watch->query, corpus, false, NULL, error);
    if (!query) {
        g_prefix_error(error, "watch '%s': ", watch->name);
        return false;
    }
    if (!watch->where)
        return true;
    g_autoptr(Query) where = watch_queries_parse(index, watch->where, corpus, true, NULL, error);
    if (!where)
        g_prefix_error(error, "watch '%s', in its --where: ", watch->name);
    return where != NULL;
}

bool parsed_watch_init(ParsedWatch *parsed, const Watch *watch, const char *where, Corpus corpus,
                       GError **error)
{
    g_autofree char *both =
        watch->where ? query_filtered(watch_counted_where(watch), where) : g_strdup(where);
    parsed->query = query_parse(watch_counted_query(watch), corpus, NULL, error);
    if (parsed->query && both)
        parsed->where = query_parse_where(both, corpus, NULL, error);
    return parsed->query && (parsed->where || !both);
}

void parsed_watch_clear(ParsedWatch *parsed)
{
    g_clear_pointer(&parsed->query, query_unref);
    g_clear_pointer(&parsed->where, query_unref);
}

/* `earlier` is the watch of that name before the edit, or NULL. */
static bool check_watch(WatchQueries *index, const Watch *watch, const Watch *earlier,
                        Corpus corpus, GError **error)
{
    g_autoptr(Watch) edited = watch_new(watch->name, watch->query, watch->where);
    g_autoptr(GError) cause = NULL;
    WatchDefinition written = {0};
    watch_queries_write_out(index, watch->name, &written, &cause);
    set_expansion(edited, written);
    if (earlier && watch_same_definition(earlier, edited))
        return true;
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return watch_references_parse(index, watch, corpus, error);
}

bool watch_references_check(const GPtrArray *before, const GPtrArray *after, Corpus corpus,
                            GError **error)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < before->len; i++)
        g_hash_table_insert(earlier, ((Watch *)before->pdata[i])->name, before->pdata[i]);
    g_autoptr(WatchQueries) index = watch_references_index(after);
    for (guint i = 0; i < after->len; i++) {
        const Watch *watch = after->pdata[i];
        if (watch_may_use_others(watch) &&
            !check_watch(index, watch, g_hash_table_lookup(earlier, watch->name), corpus, error))
            return false;
    }
    return true;
}

char *watch_references_users(const GPtrArray *watches, const char *const *names)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *name = names; *name; name++)
        g_hash_table_add(removed, (char *)*name);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (guint i = 0; i < watches->len; i++)
        if (!g_hash_table_contains(removed, ((Watch *)watches->pdata[i])->name))
            g_ptr_array_add(kept, watches->pdata[i]);

    g_autoptr(WatchQueries) index = watch_references_index(kept);
    GString *users = g_string_new(NULL);
    for (guint i = 0, count = 0; i < kept->len && count <= NAMED_USERS; i++) {
        const Watch *watch = kept->pdata[i];
        if (!watch->expanded_query ||
            watch_queries_write_out(index, watch->name, &(WatchDefinition){0}, NULL))
            continue;
        if (count++ == NAMED_USERS)
            g_string_append(users, " and more");
        else
            g_string_append_printf(users, "%s'%s'", users->len ? ", " : "", watch->name);
    }
    return g_string_free(users, users->len == 0);
}
