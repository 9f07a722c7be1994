/* Raises live alerts. Only stories that arrive by stream, once the feed has caught up, can set one
 * off. A spike that history already shows, after backfill, a restart or a new watch, is noted in
 * silence, and the watch fires again after a quiet day. */
#include "window/alert/alert_log.h"
#include "window/alert/rule.h"
#include "window/watch/state.h"

/* A story this many hours late is still tested in its own hour; a later one, in the present. */
enum {
    LATE_HOURS = 2
};

static void test_hour(WatchEngine *engine, Tracked *tracked, Hour hour, Alert **alert)
{
    const RuleSubject subject = {
        engine->query_context,     engine->snapshot,    tracked->query,
        tracked->scope->where,     &tracked->hits.sums, &tracked->scope->totals.sums,
        engine->config.sensitivity};
    g_autoptr(GError) error = NULL;
    if (!rule_test(&subject, hour, &tracked->last_spike, alert, &error) &&
        !atomic_load(&engine->stopping))
        g_warning("watch '%s' cannot be tested for a spike: %s", tracked->watch->name,
                  error->message);
}

/* The first pending hour that a window ending now, or later, takes in. */
static uint32_t first_fresh(const Tracked *tracked, Hour now)
{
    return hours_find(&tracked->hits.pending, now + 1 - DAY_HOURS);
}

static void prime(WatchEngine *engine, Tracked *tracked, Hour now)
{
    for (guint i = 0; i < engine->alerts->len; i++) {
        const Alert *alert = engine->alerts->pdata[i];
        const Watch raised = {alert->watch, alert->query, alert->where};
        if (g_str_equal(raised.name, tracked->watch->name) &&
            watch_means_the_same(&raised, tracked->watch))
            tracked->last_spike = MAX(tracked->last_spike, hour_of(alert->time));
    }
    const HourSeries *hits = &tracked->hits.sums;
    uint32_t first = hours_find(hits, now - LATE_HOURS - RULE_QUIET_HOURS);
    for (uint32_t i = hours_find(hits, now + 1); i-- > first;)
        if (hits->cells[i].count)
            test_hour(engine, tracked, hits->cells[i].hour, NULL);
    tracked->primed = true;
}

void raise_prepare(WatchEngine *engine, const GArray *delta)
{
    Hour now = hour_of(engine_now(engine));
    bool live = engine->live && !delta_has_backfill(delta, hour_start(now - 2 * DAY_HOURS));
    for (guint i = 0; i < engine->tracked->len; i++) {
        Tracked *tracked = engine->tracked->pdata[i];
        if (!live || !tracked_epoch(engine, tracked))
            tracked->primed = false;
        else if (!tracked->primed && first_fresh(tracked, now) < tracked->hits.pending.count)
            prime(engine, tracked, now);
    }
}

static Alert *test_fresh_hours(WatchEngine *engine, Tracked *tracked, Hour now)
{
    const HourSeries *fresh = &tracked->hits.pending;
    Alert *alert = NULL;
    Hour tested = HOUR_NO_START;
    for (uint32_t i = first_fresh(tracked, now); i < fresh->count; i++) {
        Hour hour = fresh->cells[i].hour < now - LATE_HOURS ? now : fresh->cells[i].hour;
        if (fresh->cells[i].count <= 0 || hour == tested)
            continue;
        test_hour(engine, tracked, hour, alert ? NULL : &alert);
        tested = hour;
    }
    return alert;
}

static void keep(WatchEngine *engine, GPtrArray *alerts, size_t raised)
{
    LOCK_GUARD(&engine->lock);
    g_ptr_array_unref(engine->alerts);
    engine->alerts = alerts;
    engine->stats.alerts += raised;
    if (alerts->len)
        engine->stats.last_alert = ((const Alert *)alerts->pdata[alerts->len - 1])->id;
    engine_end_generation(engine, HOUR_NO_END);
}

void raise_follow_log(WatchEngine *engine)
{
    uint64_t stamp = alert_log_stamp(engine->directory);
    if (stamp == engine->alerts_stamp)
        return;
    engine->alerts_stamp = stamp;
    keep(engine, alert_log_read(engine->directory), 0);
}

static void record(WatchEngine *engine, const GPtrArray *raised)
{
    GPtrArray *alerts = alert_array_new();
    guint count = engine->alerts->len + raised->len;
    /* Those just raised all stay, however many, so that each is delivered. */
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
    keep(engine, alerts, raised->len);
}

void raise_alerts(WatchEngine *engine)
{
    Hour now = hour_of(engine_now(engine));
    g_autoptr(GPtrArray) raised = alert_array_new();
    for (guint i = 0; i < engine->tracked->len; i++) {
        Tracked *tracked = engine->tracked->pdata[i];
        if (!tracked->primed || !tracked_epoch(engine, tracked))
            continue;
        Alert *alert = test_fresh_hours(engine, tracked, now);
        if (alert) {
            alert->watch = g_strdup(tracked->watch->name);
            g_ptr_array_add(raised, alert);
        }
    }
    if (raised->len && (!engine->config.leads || engine->config.leads(engine->config.context)))
        record(engine, raised);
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
