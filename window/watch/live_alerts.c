/* Raises live alerts. Only stories that arrive by stream can trigger one, and not those of the
 * first backlog. Stories that came while the monitor was restarting do. No alert is sent for a
 * spike that is already in the history after a backfill or the addition of a watch. That watch can
 * alert again after a day without a spike. */
#include "window/alert/spike_check.h"
#include "window/watch/limits.h"
#include "window/watch/state.h"

/* A story that arrives up to this many hours late triggers a test of its own hour. An older story
 * triggers a test of the current hour. */
enum {
    LATE_HOURS = 2
};

/* A check that is still waiting gives way to a newer one of the same hour, so a slow watch has only
 * a few, however many stories arrive. */
static void queue_check(WatchEngine *engine, WatchState *state, Hour hour, bool may_alert)
{
    const RuleSubject subject = {.query = state->query,
                                 .where = state->filter->where,
                                 .sensitivity = engine->config.sensitivity};
    RuleCandidate candidate;
    if (hour <= state->last_spike ||
        !rule_find_candidate(&state->hits.sums, &state->filter->totals.sums, hour,
                             subject.sensitivity, &candidate))
        return;
    SpikeCheck *check = spike_check_new(&subject, engine->snapshot, &candidate, may_alert);
    for (GList *link = state->checks.head; link; link = link->next) {
        SpikeCheck *older = link->data;
        if (older->stage == CHECK_NEW && older->candidate.hour == hour &&
            older->may_alert == may_alert) {
            spike_check_free(older);
            link->data = check;
            return;
        }
    }
    g_queue_push_tail(&state->checks, check);
}

/* Returns the index of the first pending cell that lies within the longest window ending at `now`,
 * or after it. */
static uint32_t first_recent_pending(const WatchState *state, Hour now)
{
    return hours_find(&state->hits.pending, now + 1 - DAY_HOURS);
}

/* Has last_spike set from the saved alerts and the recent history, without raising an alert. */
static void prime(WatchEngine *engine, WatchState *state, Hour now)
{
    state->last_spike = MAX(state->last_spike, saved_alerts_last_hour(engine, state->watch));
    const HourSeries *hits = &state->hits.sums;
    uint32_t first = hours_find(hits, now - LATE_HOURS - RULE_QUIET_HOURS);
    for (uint32_t i = hours_find(hits, now + 1); i-- > first;)
        if (hits->cells[i].count)
            queue_check(engine, state, hits->cells[i].hour, false);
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

void live_alerts_find(WatchEngine *engine)
{
    Hour now = hour_of(engine_now(engine));
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        if (!state->primed || !watch_state_is_counted(engine, state))
            continue;
        const HourSeries *pending = &state->hits.pending;
        for (uint32_t at = first_recent_pending(state, now); at < pending->count; at++) {
            const HourCell *cell = &pending->cells[at];
            if (cell->count > 0)
                queue_check(engine, state, cell->hour < now - LATE_HOURS ? now : cell->hour, true);
        }
    }
}

static void finish_check(WatchEngine *engine, WatchState *state)
{
    SpikeCheck *check = g_queue_pop_head(&state->checks);
    if (check->failure)
        g_warning("watch '%s' cannot be tested for a spike: %s", state->watch->name,
                  check->failure->message);
    state->last_spike = MAX(state->last_spike, check->last_spike);
    if (check->alert) {
        check->alert->watch = g_strdup(state->watch->name);
        check->alert->notify = g_strdupv(state->watch->alerting.notify);
        saved_alerts_add(engine, g_steal_pointer(&check->alert));
    }
    spike_check_free(check);
}

/* Runs the watch's checks in their order, and returns the first that cannot finish now, or NULL. */
static SpikeCheck *run_checks(WatchEngine *engine, WatchState *state)
{
    query_context_set_deadline(engine->query_context,
                               g_get_monotonic_time() + engine->config.delta_time_limit,
                               &engine->stopping);
    while (state->checks.head) {
        SpikeCheck *check = g_queue_peek_head(&state->checks);
        if (check->stage == CHECK_NEW)
            spike_check_try(check, engine->query_context, state->last_spike);
        if (check->stage != CHECK_DONE)
            return check;
        finish_check(engine, state);
    }
    return NULL;
}

bool live_alerts_confirm(WatchEngine *engine)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    guint running = 0;
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        SpikeCheck *unfinished = state->checks.head ? run_checks(engine, state) : NULL;
        if (unfinished && unfinished->stage == CHECK_TOO_SLOW)
            g_ptr_array_add(waiting, unfinished);
        else if (unfinished)
            running++;
    }
    query_context_set_deadline(engine->query_context, 0, &engine->stopping);
    for (guint i = 0; i < waiting->len && running < LIMIT_SLOW_CHECKS; i++, running++)
        spike_check_start(waiting->pdata[i], engine_note_finished_job, engine);
    return running > 0;
}

void live_alerts_cancel(WatchEngine *engine, WatchState *state)
{
    bool may_alert = false;
    while (state->checks.head) {
        SpikeCheck *check = g_queue_pop_head(&state->checks);
        may_alert |= check->may_alert;
        spike_check_free(check);
    }
    if (may_alert && atomic_load(&engine->stopping))
        g_warning("watch '%s' was being tested for a spike; `spikes` shows whether it had one",
                  state->watch->name);
}
