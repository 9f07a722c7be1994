/* Keeps the engine's watches and filters in step with the watch list. */
#include "window/watch/shared_list.h"
#include "window/watch/state.h"

#include <xxhash.h>

/* Adds a text, which may be NULL, to a counter's key. The count of all stories has the key 0. */
static uint64_t extend_key(uint64_t key, const char *text)
{
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) : 0, key);
}

static void filter_free(void *pointer)
{
    WatchFilter *filter = pointer;
    counter_clear(&filter->totals);
    g_clear_pointer(&filter->where, query_unref);
    g_free(filter);
}

static void watch_state_free(WatchState *state)
{
    live_alerts_clear(state);
    counter_clear(&state->hits);
    g_clear_pointer(&state->query, query_unref);
    watch_free(state->watch);
    g_free(state);
}

/* Returns the filter for `where` in `filters`. If it is not there yet, it is moved from the
 * engine's table, which preserves its sums, or else created. */
static WatchFilter *adopt_filter(WatchEngine *engine, GHashTable *filters, const char *where,
                                 GError **error)
{
    const char *text = where ? where : "";
    WatchFilter *filter = g_hash_table_lookup(filters, text);
    if (filter)
        return filter;
    void *key = NULL;
    void *kept = NULL;
    if (engine->filters && g_hash_table_steal_extended(engine->filters, text, &key, &kept)) {
        g_hash_table_insert(filters, key, kept);
        return kept;
    }
    Query *query = where ? query_parse_where(where, engine->config.corpus, NULL, error) : NULL;
    if (where && !query)
        return NULL;
    filter = g_new0(WatchFilter, 1);
    filter->where = query;
    filter->totals.subject = (CountSubject){NULL, query, HOUR_NO_START, HOUR_NO_END};
    filter->totals.key = extend_key(0, where);
    filter->needed_from = HOUR_NO_END;
    g_hash_table_insert(filters, g_strdup(text), filter);
    return filter;
}

static Query *parse_query(const WatchEngineConfig *config, const char *text, GError **error)
{
    return config->shared_list ? shared_watch_list_parse(config->shared_list, text, error)
                               : query_parse(text, config->corpus, NULL, error);
}

static WatchState *watch_state_new(WatchEngine *engine, GHashTable *filters, const Watch *watch)
{
    WatchState *state = g_new0(WatchState, 1);
    state->watch = watch_copy(watch);
    state->retained_from = HOUR_NO_START;
    g_autoptr(GError) error = NULL;
    g_autoptr(Query) query = parse_query(&engine->config, watch_counted_query(watch), &error);
    state->filter =
        query ? adopt_filter(engine, filters, watch_counted_where(watch), &error) : NULL;
    if (!state->filter) {
        ENGINE_WARN(engine, "watch '%s' cannot be counted: %s", watch->name, error->message);
        state->hits.error = g_strdup(error->message);
        return state;
    }
    state->query = g_steal_pointer(&query);
    state->hits.subject =
        (CountSubject){state->query, state->filter->where, HOUR_NO_START, HOUR_NO_END};
    state->hits.key =
        extend_key(extend_key(state->filter->totals.key, watch->name), query_text(state->query));
    state->loading_since = g_get_monotonic_time();
    return state;
}

static void update_alerting(WatchEngine *engine, WatchState *state, const Alerting *alerting)
{
    pthread_mutex_lock(&engine->lock);
    engine->stats.edits += !alerting_equal(&state->watch->alerting, alerting);
    alerting_copy(&state->watch->alerting, alerting);
    pthread_mutex_unlock(&engine->lock);
    live_alerts_configure(engine, state);
}

static void list_counters(WatchEngine *engine, GHashTable *filters, const GPtrArray *watches)
{
    g_ptr_array_set_size(engine->filter_list, 0);
    g_ptr_array_set_size(engine->counters, 0);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, filters);
    for (void *filter = NULL; g_hash_table_iter_next(&iterator, NULL, &filter);) {
        g_ptr_array_add(engine->filter_list, filter);
        g_ptr_array_add(engine->counters, &((WatchFilter *)filter)->totals);
    }
    for (guint i = 0; i < watches->len; i++) {
        WatchState *state = watches->pdata[i];
        if (state->query)
            g_ptr_array_add(engine->counters, &state->hits);
    }
}

/* Other threads copy a watch under the lock. */
static void update_history(WatchEngine *engine, WatchState *state, const Watch *watch)
{
    LOCK_GUARD(&engine->lock);
    state->watch->history_hours = watch->history_hours;
    state->watch->history_from = watch->history_from;
}

void engine_set_watches(WatchEngine *engine, const GPtrArray *watches)
{
    g_autoptr(GHashTable) filters =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, filter_free);
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = g_ptr_array_sized_new(watches->len);
    size_t added = 0;
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        WatchState *state = g_hash_table_lookup(engine->by_name, watch->name);
        if (!state || !watch_same_definition(state->watch, watch)) {
            state = watch_state_new(engine, filters, watch);
            added++;
        } else if (state->filter) {
            adopt_filter(engine, filters, watch_counted_where(watch), NULL);
        }
        update_history(engine, state, watch);
        update_alerting(engine, state, &watch->alerting);
        g_ptr_array_add(all, state);
        g_hash_table_insert(by_name, state->watch->name, state);
    }
    list_counters(engine, filters, all);

    g_autoptr(GPtrArray) earlier = engine->watches;
    pthread_mutex_lock(&engine->lock);
    g_hash_table_unref(engine->by_name);
    engine->by_name = by_name;
    engine->watches = all;
    engine->stats.watches = all->len;
    engine->stats.loading += added;
    if (added || all->len != earlier->len) {
        engine->stats.list_generation++;
        engine->stats.edits++;
        engine_end_generation(engine, HOUR_NO_END);
    }
    pthread_mutex_unlock(&engine->lock);

    for (guint i = 0; i < earlier->len; i++) {
        WatchState *state = earlier->pdata[i];
        if (g_hash_table_lookup(by_name, state->watch->name) != state)
            watch_state_free(state);
    }
    g_clear_pointer(&engine->filters, g_hash_table_unref);
    engine->filters = g_steal_pointer(&filters);
}
