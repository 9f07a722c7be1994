/* Saves the alerts that the engine raises together with the watches' memories, and serves the saved
 * alerts to readers. Where several engines share a directory, the leader writes and the others
 * read. */
#include "window/alert/alert_log.h"
#include "window/watch/state.h"

static void replace_alerts(WatchEngine *engine, GPtrArray *alerts, size_t raised)
{
    LOCK_GUARD(&engine->lock);
    g_ptr_array_unref(engine->alerts);
    engine->alerts = alerts;
    engine->stats.alerts += raised;
    if (alerts->len)
        engine->stats.last_alert = ((const Alert *)alerts->pdata[alerts->len - 1])->id;
    engine_end_generation(engine, HOUR_NO_END);
}

void saved_alerts_load(WatchEngine *engine)
{
    engine->alerts_stamp = alert_log_stamp(engine->directory);
    json_decref(engine->memories);
    replace_alerts(engine, alert_log_read_all(engine->directory, &engine->memories), 0);
    g_ptr_array_set_size(engine->unsaved_alerts, 0);
    engine->has_unsaved_memories = false;
    /* Only a live engine saves memories, so the first backlog has been read. */
    engine->has_saved_memories = engine->memories != NULL;
    engine->live |= engine->has_saved_memories;
    if (!engine->memories)
        engine->memories = json_object();
    for (guint i = 0; i < engine->watches->len; i++)
        live_alerts_recall(engine, engine->watches->pdata[i]);
}

bool saved_alerts_follow(WatchEngine *engine)
{
    const WatchEngineConfig *config = &engine->config;
    if (!config->leads)
        return true;
    bool led = engine->leads;
    engine->leads = config->leads(config->context);
    bool is_stale =
        engine->leads != led || alert_log_stamp(engine->directory) != engine->alerts_stamp;
    if (is_stale)
        saved_alerts_load(engine);
    return engine->leads;
}

Episode saved_alerts_last_episode(const WatchEngine *engine, const WatchState *state)
{
    const char *where = state->filter->where ? query_text(state->filter->where) : NULL;
    for (guint i = engine->alerts->len; i-- > 0;) {
        const Alert *alert = engine->alerts->pdata[i];
        if (alert->kind != ALERT_STORY && g_str_equal(alert->watch, state->watch->name) &&
            g_str_equal(alert->query, query_text(state->query)) &&
            g_strcmp0(alert->where, where) == 0)
            return episode_of_alert(alert);
    }
    return EPISODE_NONE;
}

void saved_alerts_add(WatchEngine *engine, const WatchState *state, Alert *alert)
{
    alert->watch = g_strdup(state->watch->name);
    alert->notify = g_strdupv(state->watch->alerting.notify);
    g_ptr_array_add(engine->unsaved_alerts, alert_ref(alert));
}

void saved_alerts_remember(WatchEngine *engine, const WatchState *state)
{
    json_object_set_new(engine->memories, state->watch->name,
                        alert_memory_to_json(&state->alerts.memory));
    engine->has_unsaved_memories = true;
}

/* A watch that is removed and added again has missed nothing in between, and starts afresh. */
static void forget_removed_watches(WatchEngine *engine)
{
    if (engine->remembered_list == engine->stats.list_generation)
        return;
    engine->remembered_list = engine->stats.list_generation;
    for (void *at = json_object_iter(engine->memories); at;) {
        const char *name = json_object_iter_key(at);
        at = json_object_iter_next(engine->memories, at);
        if (!g_hash_table_contains(engine->by_name, name)) {
            json_object_del(engine->memories, name);
            engine->has_unsaved_memories = true;
        }
    }
}

/* The oldest alerts are dropped to stay within the limit. New ones are all kept, even past it, so
 * that each is delivered. */
static GPtrArray *append_unsaved(const WatchEngine *engine)
{
    GPtrArray *alerts = alert_array_new();
    g_ptr_array_extend(alerts, engine->alerts, NULL, NULL);
    g_ptr_array_extend(alerts, engine->unsaved_alerts, NULL, NULL);
    int64_t id = MAX(engine->stats.last_alert, engine_now(engine) - 1);
    for (guint i = 0; i < alerts->len; i++) {
        Alert *alert = alert_ref(alerts->pdata[i]);
        if (i >= engine->alerts->len)
            alert->id = ++id;
    }
    guint batches = 0;
    guint others = 0;
    for (guint i = alerts->len; i-- > 0;) {
        guint *kept = ((const Alert *)alerts->pdata[i])->kind == ALERT_STORY ? &batches : &others;
        if (++*kept > LIMIT_ALERTS_KEPT && i < engine->alerts->len)
            g_ptr_array_remove_index(alerts, i);
    }
    return alerts;
}

static bool has_unsaved(const WatchEngine *engine)
{
    return engine->has_unsaved_memories || engine->unsaved_alerts->len > 0;
}

void saved_alerts_flush(WatchEngine *engine)
{
    forget_removed_watches(engine);
    /* A restart must know that the backlog is over, also if no watch has been primed yet. */
    engine->has_unsaved_memories |= !engine->has_saved_memories && engine->watches->len > 0;
    /* If another engine has led since the checks began, following it drops their results. */
    if (!has_unsaved(engine) || !saved_alerts_follow(engine) || !has_unsaved(engine))
        return;
    g_autoptr(GPtrArray) alerts = append_unsaved(engine);
    alert_log_write(engine->directory, alerts, engine->memories);
    engine->alerts_stamp = alert_log_stamp(engine->directory);
    if (engine->unsaved_alerts->len)
        replace_alerts(engine, g_steal_pointer(&alerts), engine->unsaved_alerts->len);
    g_ptr_array_set_size(engine->unsaved_alerts, 0);
    engine->has_unsaved_memories = false;
    engine->has_saved_memories = true;
}

GPtrArray *watch_engine_alerts(WatchEngine *engine, int64_t after)
{
    GPtrArray *alerts = alert_array_new();
    LOCK_GUARD(&engine->lock);
    for (guint i = 0; after < engine->stats.last_alert && i < engine->alerts->len; i++) {
        Alert *alert = engine->alerts->pdata[i];
        if (alert->id > after)
            g_ptr_array_add(alerts, alert_ref(alert));
    }
    return alerts;
}
