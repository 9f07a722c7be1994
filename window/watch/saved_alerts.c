/* Saves the alerts that the engine raises, and serves the saved ones to readers. Where several
 * engines share a directory, each raises the same alerts and only the leader saves them. */
#include "window/alert/alert_log.h"
#include "window/alert/rule.h"
#include "window/watch/limits.h"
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

void saved_alerts_reload(WatchEngine *engine)
{
    uint64_t stamp = alert_log_stamp(engine->directory);
    if (stamp == engine->alerts_stamp)
        return;
    engine->alerts_stamp = stamp;
    replace_alerts(engine, alert_log_read(engine->directory), 0);
}

static void save_new_alerts(WatchEngine *engine, const GPtrArray *raised)
{
    GPtrArray *alerts = alert_array_new();
    guint count = engine->alerts->len + raised->len;
    /* The oldest alerts are dropped to stay within the limit. New ones are all kept, even past it,
     * so that each is delivered. */
    guint dropped = MIN(count - MIN(count, LIMIT_ALERTS_KEPT), engine->alerts->len);
    for (guint i = dropped; i < engine->alerts->len; i++)
        g_ptr_array_add(alerts, alert_ref(engine->alerts->pdata[i]));
    int64_t id = MAX(engine->stats.last_alert, engine_now(engine) - 1);
    for (guint i = 0; i < raised->len; i++) {
        Alert *alert = raised->pdata[i];
        alert->id = ++id;
        g_ptr_array_add(alerts, alert_ref(alert));
    }
    alert_log_write(engine->directory, alerts);
    replace_alerts(engine, alerts, raised->len);
}

Hour saved_alerts_last_hour(const WatchEngine *engine, const Watch *watch)
{
    Hour last = HOUR_NO_START;
    for (guint i = 0; i < engine->alerts->len; i++) {
        const Alert *alert = engine->alerts->pdata[i];
        const Watch raised = {.query = alert->query, .where = alert->where};
        if (g_str_equal(alert->watch, watch->name) && watch_same_definition(&raised, watch))
            last = MAX(last, hour_of(alert->time));
    }
    return last;
}

void saved_alerts_add(WatchEngine *engine, Alert *alert)
{
    alert->id = engine_now(engine);
    g_ptr_array_add(engine->unsaved_alerts, alert);
}

static bool is_obsolete(const WatchEngine *engine, const Alert *alert)
{
    const Watch watch = {.name = alert->watch, .query = alert->query, .where = alert->where};
    return engine_now(engine) - alert->id > LIMIT_LEADER_WAIT_MS ||
           hour_of(alert->time) - saved_alerts_last_hour(engine, &watch) <= RULE_QUIET_HOURS;
}

void saved_alerts_flush(WatchEngine *engine)
{
    GPtrArray *unsaved = engine->unsaved_alerts;
    const WatchEngineConfig *config = &engine->config;
    if (unsaved->len == 0)
        return;
    bool leads = !config->leads || config->leads(config->context);
    if (config->leads) {
        saved_alerts_reload(engine);
        for (guint i = unsaved->len; i-- > 0;)
            if (is_obsolete(engine, unsaved->pdata[i]))
                g_ptr_array_remove_index(unsaved, i);
    }
    if (leads && unsaved->len) {
        save_new_alerts(engine, unsaved);
        g_ptr_array_set_size(unsaved, 0);
    }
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
