/* Decides when the rules are applied to a watch's recent stories.
 *
 * A watch is first primed: the stories that were there before it was live are tested, and raise
 * nothing. From then on it has a saved memory, and the hours that gain hits are tested. After a
 * restart or a failover the whole last day is tested again, and the memory keeps what was raised
 * before from being raised twice. In a cluster, only the leader tests. */
#include "index/store/shards.h"
#include "window/watch/limits.h"
#include "window/watch/state.h"

enum {
    /* Older stories are outside every window that ends now. */
    TESTED_HOURS = DAY_HOURS,
    /* An episode that is under way has stood out within this many hours, and a story that is to be
     * tested can be a copy of one that is this old. */
    REMEMBERED_HOURS = TESTED_HOURS + RULE_QUIET_HOURS,
    /* A source may name the wrong zone. A story that is further ahead would silence the watch. */
    FUTURE_HOURS = DAY_HOURS,
};

static Hour present_hour(const WatchEngine *engine)
{
    return hour_of(engine_now(engine));
}

bool live_alerts_has_stream(const WatchEngine *engine, const GArray *delta)
{
    return delta_has_added(delta, hour_start(present_hour(engine) - REMEMBERED_HOURS), true);
}

bool live_alerts_resume(const WatchEngine *engine, const Snapshot *snapshot)
{
    g_autoptr(GArray) stories = delta_between(NULL, snapshot, NULL);
    return live_alerts_has_stream(engine, stories);
}

static void await_priming(const WatchEngine *engine, AlertState *alerts)
{
    Snapshot *snapshot = snapshot_ref(engine->intact ?: engine->snapshot);
    g_clear_pointer(&alerts->before_live, snapshot_unref);
    alerts->before_live = snapshot;
}

/* Returns a new reference to the stories that are not damaged, or NULL. After a failure, which is
 * that of a shard that is away, nothing is fetched until a pass has had sums from every shard. */
static Snapshot *fetch_stories(WatchEngine *engine, Snapshot *snapshot)
{
    if (!snapshot_shards(snapshot))
        return snapshot_ref(snapshot);
    if (snapshot == engine->intact && engine->fetched)
        return snapshot_ref(engine->fetched);
    g_autoptr(Snapshot) whole = engine->lacks_stories ? NULL : snapshot_fetch(snapshot, NULL);
    engine->lacks_stories = !whole;
    Snapshot *stories = whole ? intact_snapshot(whole, NULL) : NULL;
    if (stories && snapshot == engine->intact)
        engine->fetched = snapshot_ref(stories);
    return stories;
}

void live_alerts_keep_stories(WatchEngine *engine)
{
    g_autoptr(Snapshot) sharded = NULL;
    g_autoptr(Snapshot) stories = NULL;
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        Snapshot **before = &state->alerts.before_live;
        if (!*before || !snapshot_shards(*before) || watch_state_error(engine, state))
            continue;
        if (*before != sharded) {
            g_clear_pointer(&sharded, snapshot_unref);
            g_clear_pointer(&stories, snapshot_unref);
            sharded = snapshot_ref(*before);
            stories = fetch_stories(engine, sharded);
        }
        snapshot_unref(*before);
        *before = snapshot_ref(stories ? stories : engine->intact);
    }
}

void live_alerts_clear(WatchState *state)
{
    AlertState *alerts = &state->alerts;
    g_clear_pointer(&alerts->check, alert_check_free);
    g_clear_pointer(&alerts->before_live, snapshot_unref);
    alert_memory_clear(&alerts->memory);
}

void live_alerts_recall(WatchEngine *engine, WatchState *state)
{
    AlertState *alerts = &state->alerts;
    g_clear_pointer(&alerts->check, alert_check_free);
    alerts->tested_epoch = 0;
    alerts->untested_from = alerts->unreported_from = HOUR_NO_END;
    if (!state->query)
        return;
    if (alert_memory_from_json(&alerts->memory,
                               json_object_get(engine->memories, state->watch->name)))
        g_clear_pointer(&alerts->before_live, snapshot_unref);
    else if (!alerts->before_live)
        await_priming(engine, alerts);
}

void live_alerts_configure(WatchEngine *engine, WatchState *state)
{
    AlertState *alerts = &state->alerts;
    const Alerting *alerting = &state->watch->alerting;
    if (!state->query || engine->only_counts)
        return;
    alerts->sensitivity = engine->config.sensitivity;
    if (alerting->sensitivity)
        sensitivity_parse(alerting->sensitivity, &alerts->sensitivity, NULL);
    int64_t definition =
        alert_memory_definition(state->query, state->filter->where, alerting->rules);
    /* Under another model the stored stories look different, and they must not raise alerts. */
    if (alerting->rules & RULE_TONE || query_has_tone(state->query) ||
        query_has_tone(state->filter->where))
        definition ^= (int64_t)tone_model_identity(query_context_tone_model(engine->query_context));
    if (definition == alerts->memory.definition)
        return;
    live_alerts_clear(state);
    alerts->memory.definition = definition;
    live_alerts_recall(engine, state);
}

static void mark_untested(AlertState *alerts, Hour from, bool are_live)
{
    alerts->untested_from = MIN(alerts->untested_from, from);
    alerts->untested_are_live |= are_live;
    if (are_live)
        alerts->unreported_from = MIN(alerts->unreported_from, from);
}

void live_alerts_note(WatchEngine *engine, bool is_live)
{
    Hour recent = present_hour(engine) + 1 - TESTED_HOURS;
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        AlertState *alerts = &state->alerts;
        if (!state->query)
            continue;
        /* A watch that cannot be counted must not keep the files of an old snapshot for ever. */
        if (!engine->live || (alerts->before_live && watch_state_error(engine, state)))
            await_priming(engine, alerts);
        alerts->pending_are_live |= is_live;
        if (watch_state_is_behind(state))
            continue;
        const HourSeries *pending = &state->hits.pending;
        uint32_t first = hours_find(pending, recent);
        if (first < pending->count)
            mark_untested(alerts, pending->cells[first].hour, alerts->pending_are_live);
        alerts->pending_are_live = false;
    }
}

/* Returns the first hour from `from` in which the hourly sums allow a finding, or HOUR_NO_END. */
static Hour first_candidate(WatchState *state, Hour from, Hour to, bool is_backfill)
{
    AlertState *alerts = &state->alerts;
    const HourSeries *hits = &state->hits.sums;
    const HourSeries *totals = &state->filter->totals.sums;
    const RuleSettings settings = {state->watch->alerting.rules, alerts->sensitivity, is_backfill};
    uint32_t end = hours_find(hits, to);
    Hour found = HOUR_NO_END;
    for (uint32_t i = hours_find(hits, from); i < end && found == HOUR_NO_END; i++) {
        Hour hour = hits->cells[i].hour;
        bool is_partly_tested = !is_backfill && alerts->tested.hits.hour == hour;
        const RuleMoment tested = is_partly_tested ? alerts->tested : (RuleMoment){0};
        if (rule_may_find(hits, totals, hour, &tested, &alerts->memory.episode, &settings))
            found = hour;
    }
    if (from < to && end > 0) {
        const HourCell *newest = &hits->cells[end - 1];
        alerts->tested = (RuleMoment){
            .hits = *newest, .total = hours_sum(totals, newest->hour, newest->hour + 1).count};
    }
    return found;
}

/* Starts a check of those hours, unless the sums show that it would find nothing. `has_backfill` is
 * whether they may hold stories from an archive that have not been tested. Returns false if the
 * stories cannot be fetched now. */
static bool start_check(WatchEngine *engine, WatchState *state, ScanMode mode, CheckHours hours,
                        bool has_backfill)
{
    AlertState *alerts = &state->alerts;
    Hour now = present_hour(engine);
    hours.to = now + 1 + FUTURE_HOURS;
    hours.remember_from = now - REMEMBERED_HOURS;
    hours.unusual_from = first_candidate(state, hours.unusual_from, hours.to, has_backfill);
    const AlertSubject subject = {.query = state->query,
                                  .where = state->filter->where,
                                  .rules = state->watch->alerting.rules,
                                  .sensitivity = alerts->sensitivity,
                                  .mode = mode};
    if (!(subject.rules & RULE_EVERY) ||
        !hours_sum(&state->hits.sums, hours.stories_from, hours.to).count)
        hours.stories_from = HOUR_NO_END;
    if (hours.unusual_from == HOUR_NO_END && hours.stories_from == HOUR_NO_END)
        return true;
    g_autoptr(Snapshot) stories = fetch_stories(engine, alerts->before_live ?: engine->intact);
    if (stories)
        alerts->check = alert_check_new(&subject, stories, hours, &state->hits.sums,
                                        &state->filter->totals.sums, &alerts->memory);
    else
        alerts->tested_epoch = 0;
    return stories != NULL;
}

static void finish_priming(WatchEngine *engine, WatchState *state)
{
    g_clear_pointer(&state->alerts.before_live, snapshot_unref);
    state->alerts.tested_epoch = 0;
    saved_alerts_remember(engine, state);
}

static void start_priming(WatchEngine *engine, WatchState *state)
{
    AlertState *alerts = &state->alerts;
    alert_memory_clear(&alerts->memory);
    alerts->memory.episode = saved_alerts_last_episode(engine, state);
    Hour from = present_hour(engine) - REMEMBERED_HOURS;
    if (start_check(engine, state, SCAN_PRIMING, (CheckHours){from, .stories_from = from}, true) &&
        !alerts->check)
        finish_priming(engine, state);
}

static void start_test(WatchEngine *engine, WatchState *state, int64_t now)
{
    AlertState *alerts = &state->alerts;
    uint64_t epoch = watch_state_epoch(engine, state);
    bool is_recovering = alerts->tested_epoch != epoch;
    if (is_recovering)
        mark_untested(alerts, HOUR_NO_START, true);
    alerts->tested_epoch = epoch;
    bool is_batch_due = alerts->unreported_from != HOUR_NO_END && now >= alerts->next_batch_at;
    if (alerts->untested_from == HOUR_NO_END && !is_batch_due)
        return;
    Hour recent = hour_of(now) + 1 - TESTED_HOURS;
    const CheckHours hours = {.unusual_from = MAX(alerts->untested_from, recent),
                              .stories_from = is_batch_due ? MAX(alerts->unreported_from, recent)
                                                           : HOUR_NO_END};
    bool is_live = alerts->untested_are_live;
    start_check(engine, state, is_live || is_batch_due ? SCAN_LIVE : SCAN_BACKFILL, hours,
                is_recovering || !is_live);
    alerts->untested_from = HOUR_NO_END;
    alerts->untested_are_live = false;
    if (is_batch_due)
        alerts->unreported_from = HOUR_NO_END;
}

static void retry_later(WatchEngine *engine, WatchState *state, const GError *failure)
{
    AlertState *alerts = &state->alerts;
    g_warning("watch '%s' cannot be tested for alerts: %s", state->watch->name, failure->message);
    alerts->retry_at = engine_now(engine) + LIMIT_CHECK_RETRY_MS;
    alerts->tested_epoch = 0;
    /* The failure may be a damaged segment, which the engine's snapshot leaves out. */
    if (alerts->before_live)
        await_priming(engine, alerts);
}

static void adopt_results(WatchEngine *engine, WatchState *state, AlertCheck *check)
{
    AlertState *alerts = &state->alerts;
    json_auto_t *before = alert_memory_to_json(&alerts->memory);
    json_auto_t *after = alert_memory_to_json(&check->memory);
    alert_memory_from_json(&alerts->memory, after);
    for (guint i = 0; i < check->alerts->len; i++) {
        Alert *alert = check->alerts->pdata[i];
        if (alert->kind == ALERT_STORY)
            alerts->next_batch_at = engine_now(engine) + LIMIT_BATCH_INTERVAL_MS;
        saved_alerts_add(engine, state, alert);
    }
    if (check->subject.mode == SCAN_PRIMING)
        finish_priming(engine, state);
    else if (!json_equal(before, after))
        saved_alerts_remember(engine, state);
}

/* Runs the watch's checks until none is due. Returns the one that cannot finish now, or NULL. */
static AlertCheck *run_checks(WatchEngine *engine, WatchState *state, int64_t now)
{
    AlertState *alerts = &state->alerts;
    for (;;) {
        bool may_start = watch_state_is_counted(engine, state) && now >= alerts->retry_at &&
                         !engine->lacks_stories && !engine->shard_failure;
        if (may_start && !alerts->check && alerts->before_live)
            start_priming(engine, state);
        if (may_start && !alerts->check && !alerts->before_live)
            start_test(engine, state, now);
        AlertCheck *check = alerts->check;
        if (check && check->stage == CHECK_NEW) {
            query_context_set_deadline(engine->query_context,
                                       g_get_monotonic_time() + engine->config.delta_time_limit,
                                       &engine->stopping);
            alert_check_try(check, engine->query_context);
        }
        if (!check || check->stage != CHECK_DONE)
            return check;
        if (check->failure)
            retry_later(engine, state, check->failure);
        else
            adopt_results(engine, state, check);
        g_clear_pointer(&alerts->check, alert_check_free);
    }
}

bool live_alerts_raise(WatchEngine *engine)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    guint running = 0;
    int64_t now = engine_now(engine);
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        AlertCheck *unfinished = state->query ? run_checks(engine, state, now) : NULL;
        if (unfinished && unfinished->stage == CHECK_TOO_SLOW)
            g_ptr_array_add(waiting, unfinished);
        else if (unfinished)
            running++;
    }
    query_context_set_deadline(engine->query_context, 0, &engine->stopping);
    for (guint i = 0; i < waiting->len && running < LIMIT_SLOW_CHECKS; i++, running++)
        alert_check_start(waiting->pdata[i], engine_note_finished_job, engine);
    return running > 0;
}
