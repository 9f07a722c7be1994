/* Raises live alerts. Only stories that arrive by stream can trigger one, and not those of the
 * first backlog. Stories that came while the monitor was restarting do. No alert is sent for a
 * spike that is already in the history after a backfill or the addition of a watch. That watch can
 * alert again after a day without a spike. */
#include "window/alert/alert_log.h"
#include "window/alert/rule.h"
#include "window/watch/state.h"

/* A story that arrives up to this many hours late triggers a test of its own hour. An older story
 * triggers a test of the current hour. */
enum {
    LATE_HOURS = 2
};

static void test_hour(WatchEngine *engine, WatchState *state, Hour hour, Alert **alert)
{
    const RuleSubject subject = {
        engine->query_context,     engine->snapshot,  state->query,
        state->filter->where,      &state->hits.sums, &state->filter->totals.sums,
        engine->config.sensitivity};
    g_autoptr(GError) error = NULL;
    if (!rule_test(&subject, hour, &state->last_spike, alert, &error) &&
        !atomic_load(&engine->stopping))
        g_warning("watch '%s' cannot be tested for a spike: %s", state->watch->name,
                  error->message);
}

/* Returns the index of the first pending cell that lies within the longest window ending at `now`,
 * or after it. */
static uint32_t first_recent_pending(const WatchState *state, Hour now)
{
    return hours_find(&state->hits.pending, now + 1 - DAY_HOURS);
}

/* Sets last_spike from the saved alerts and the recent history, without raising an alert. */
static void prime(WatchEngine *engine, WatchState *state, Hour now)
{
    for (guint i = 0; i < engine->alerts->len; i++) {
        const Alert *alert = engine->alerts->pdata[i];
        const Watch raised = {.name = alert->watch, .query = alert->query, .where = alert->where};
        if (g_str_equal(raised.name, state->watch->name) &&
            watch_same_definition(&raised, state->watch))
            state->last_spike = MAX(state->last_spike, hour_of(alert->time));
    }
    const HourSeries *hits = &state->hits.sums;
    uint32_t first = hours_find(hits, now - LATE_HOURS - RULE_QUIET_HOURS);
    for (uint32_t i = hours_find(hits, now + 1); i-- > first;)
        if (hits->cells[i].count)
            test_hour(engine, state, hits->cells[i].hour, NULL);
    state->primed = true;
}

/* Stories from before this time are in none of the windows that are tested. */
static int64_t start_of_recent(const WatchEngine *engine)
{
    return hour_start(hour_of(engine_now(engine)) - 2 * DAY_HOURS);
}

bool live_alerts_resume(const WatchEngine *engine, const Snapshot *snapshot)
{
    g_autoptr(GArray) stories = delta_between(NULL, snapshot, NULL);
    return delta_has_added(stories, start_of_recent(engine), true);
}

void live_alerts_prepare(WatchEngine *engine, const GArray *delta)
{
    Hour now = hour_of(engine_now(engine));
    bool live = engine->live && !delta_has_added(delta, start_of_recent(engine), false);
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        bool started = state->hits.started && state->filter->totals.started;
        bool has_job = started && watch_state_has_job(state);
        bool silent = !live || state->awaits_backfill;
        state->awaits_backfill = silent && has_job;
        if (silent || !started)
            state->primed = false;
        else if (!state->primed && !has_job &&
                 first_recent_pending(state, now) < state->hits.pending.count)
            prime(engine, state, now);
    }
}

static Alert *test_pending_hours(WatchEngine *engine, WatchState *state, Hour now)
{
    const HourSeries *pending = &state->hits.pending;
    Alert *alert = NULL;
    Hour tested = HOUR_NO_START;
    for (uint32_t i = first_recent_pending(state, now); i < pending->count; i++) {
        Hour hour = pending->cells[i].hour < now - LATE_HOURS ? now : pending->cells[i].hour;
        if (pending->cells[i].count <= 0 || hour == tested)
            continue;
        test_hour(engine, state, hour, alert ? NULL : &alert);
        tested = hour;
    }
    return alert;
}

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

void live_alerts_reload(WatchEngine *engine)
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

void live_alerts_check(WatchEngine *engine)
{
    Hour now = hour_of(engine_now(engine));
    g_autoptr(GPtrArray) raised = alert_array_new();
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        if (!state->primed || !watch_state_is_counted(engine, state))
            continue;
        Alert *alert = test_pending_hours(engine, state, now);
        if (alert) {
            alert->watch = g_strdup(state->watch->name);
            g_ptr_array_add(raised, alert);
        }
    }
    if (raised->len && (!engine->config.leads || engine->config.leads(engine->config.context)))
        save_new_alerts(engine, raised);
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
