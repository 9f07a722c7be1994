/* Keeps the hourly sums in step with the newest snapshot. Each pass counts what has changed, adds
 * the counts to the sums under the lock, and starts background jobs for new counters. */
#include "window/alert/rule.h"
#include "window/watch/rows_first.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    /* The rules look back over a baseline and the longest window, from as long as two days ago. */
    RULE_HOURS = RULE_BASELINE_HOURS + 2 * DAY_HOURS + RULE_QUIET_HOURS + 1,
    /* Sums begin this much earlier than they need to. Withdrawing the newest stories moves
     * retention back a little, and that should not make every watch count its history again. */
    SPARE_HOURS = 7 * DAY_HOURS,
    /* While a backfill's rows are written, its baselines are counted with this much more niceness.
     * That leaves Redis and the publisher five sixths of a core that they share with the count.
     * More would let a busy machine stall the engine. */
    BASELINE_NICENESS = 7,
};

Hour engine_newest_hour(const WatchEngine *engine)
{
    const HourSeries *all_stories = &engine->all_stories.sums;
    Hour now = hour_of(engine_now(engine));
    for (uint32_t i = all_stories->count; i-- > 0;)
        if (all_stories->cells[i].count)
            return MIN(all_stories->cells[i].hour, now);
    return now;
}

/* Adds the counter's pending counts to its sums, or empties it and records the error if counting
 * failed. Returns the earliest hour that changed. The caller holds the lock. */
static Hour commit_counter(Counter *counter, uint64_t generation)
{
    if (counter->failure) {
        char *message = g_strdup(counter->failure->message);
        counter_clear(counter);
        counter->error = message;
    }
    if (!counter->started || counter_is_behind(counter))
        return HOUR_NO_END;
    if (!counter->loaded)
        counter->loaded = generation;
    return hours_add(&counter->sums, &counter->pending, generation);
}

/* Empties every counter, so that it is loaded again. This must be done whenever all_stories is
 * emptied, because no delta is computed until that is loaded. The caller holds the lock. */
static void forget_sums(WatchEngine *engine)
{
    for (guint i = 0; i < engine->counters->len; i++)
        counter_clear(engine->counters->pdata[i]);
}

static void commit_all_stories(WatchEngine *engine)
{
    Counter *all = &engine->all_stories;
    LOCK_GUARD(&engine->lock);
    bool has_failed = all->failure != NULL;
    commit_counter(all, engine->stats.generation + 1);
    if (!counter_is_behind(all))
        hours_clear(&all->pending);
    if (has_failed)
        forget_sums(engine);
}

/* Updates the count of all stories, which reads no text and so is never left to a job. `delta` is
 * NULL if that counter is not loaded, and then all of `next` is counted. */
static void advance_all_stories(WatchEngine *engine, GArray *delta, const Snapshot *next)
{
    Counter *all = &engine->all_stories;
    if (all->error)
        return;
    g_autoptr(GArray) parts = delta ? g_array_ref(delta) : delta_between(NULL, next, NULL);
    counting_add_all(&engine->counting, &all->subject, parts, &all->pending, &all->failure);
    all->started = true;
    commit_all_stories(engine);
}

/* Makes the counter's sums begin no later than `needed`, and not much earlier. If they lack an hour
 * that has stories, the counter is emptied so that it is loaded again. The caller holds the
 * lock. */
static void fit_counter(const WatchEngine *engine, Counter *counter, Hour needed)
{
    Hour *from = &counter->subject.from;
    Hour ample = MAX(needed - SPARE_HOURS, HOUR_NO_START);
    if (counter_is_behind(counter) || counter->error || (counter->started && !counter->loaded))
        return;
    if (needed < *from && hours_sum(&engine->all_stories.sums, needed, *from).count)
        counter_clear(counter);
    *from = counter->started ? CLAMP(*from, ample, needed) : ample;
    hours_drop_before(&counter->sums, *from);
}

/* Sets where each watch's rows begin, and fits the counters to that. Returns whether any watch's
 * rows now begin elsewhere. The caller holds the lock. */
static bool apply_retention(WatchEngine *engine)
{
    g_auto(Buffer) hours = {0};
    retention_list_hours(&engine->all_stories.sums, &hours);
    Hour newest = engine_newest_hour(engine);
    bool moved = false;
    engine->stats.shortened = 0;
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        if (!state->filter)
            continue;
        Hour from = retention_first_hour(&engine->retention, &hours, newest, state->watch);
        /* A node that was told to retain less lacks its shards' share of the older rows. */
        Hour complete =
            MAX(counter_complete_from(&state->hits), counter_complete_from(&state->filter->totals));
        moved |= MAX(from, complete) != state->retained_from;
        state->retained_from = MAX(from, complete);
        engine->stats.shortened += watch_state_is_shortened(engine, state);
        Hour needed = MIN(from, newest - RULE_HOURS);
        state->filter->needed_from = MIN(state->filter->needed_from, needed);
        if (!watch_state_is_behind(state))
            fit_counter(engine, &state->hits, needed);
    }
    for (guint i = 0; i < engine->filter_list->len; i++) {
        WatchFilter *filter = engine->filter_list->pdata[i];
        /* The totals of all stories cost little, and a new watch never has to wait for more. */
        fit_counter(engine, &filter->totals, filter->where ? filter->needed_from : HOUR_NO_START);
        filter->needed_from = HOUR_NO_END;
    }
    return moved;
}

static void name_failed_watch(WatchStats *stats, const char *name)
{
    size_t length = strlen(stats->failed_names);
    size_t room = sizeof stats->failed_names - length;
    if (strlen(name) + sizeof ", ''" <= room)
        g_snprintf(stats->failed_names + length, room, "%s'%s'", length ? ", " : "", name);
}

/* Notes which watches are counted, and returns whether that has changed for any. The caller holds
 * the lock. */
static bool count_states(WatchEngine *engine)
{
    WatchStats *stats = &engine->stats;
    size_t failed_before = stats->failed;
    const WatchState *failed = NULL;
    bool changed = false;
    int64_t now = g_get_monotonic_time();
    stats->loading = stats->failed = 0;
    *stats->failed_names = '\0';
    stats->cells = engine->all_stories.sums.count;
    for (guint i = 0; i < engine->counters->len; i++)
        stats->cells += ((const Counter *)engine->counters->pdata[i])->sums.count;
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        bool has_failed = watch_state_error(engine, state) != NULL;
        bool loading =
            !has_failed && (!watch_state_epoch(engine, state) || watch_state_is_behind(state));
        if (has_failed) {
            stats->failed++;
            failed = state;
            name_failed_watch(stats, state->watch->name);
        }
        stats->loading += loading;
        if (loading == (state->loading_since != 0))
            continue;
        changed = true;
        if (!loading)
            engine->last_rejoined = stats->generation + 1;
        state->was_counted |= !loading && !has_failed;
        state->loading_since = loading ? now : 0;
    }
    if (failed && stats->failed > failed_before && !atomic_load(&engine->stopping))
        ENGINE_WARN(engine, "watch '%s' cannot be counted: %s", failed->watch->name,
                    watch_state_error(engine, failed));
    return changed || stats->failed != failed_before;
}

/* Adds the pending counts to the sums, and makes `next` the engine's snapshot. A watch's hits stay
 * pending while its filter has a job, so that they are tested for a spike once it is done. */
static void commit_pass(WatchEngine *engine, Snapshot *next)
{
    LOCK_GUARD(&engine->lock);
    uint64_t generation = engine->stats.generation + 1;
    Hour earliest = HOUR_NO_END;
    for (guint i = 0; i < engine->filter_list->len; i++) {
        WatchFilter *filter = engine->filter_list->pdata[i];
        Hour changed = commit_counter(&filter->totals, generation);
        earliest = MIN(earliest, changed);
        if (!counter_is_behind(&filter->totals))
            hours_clear(&filter->totals.pending);
    }
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        if (!state->filter || (watch_state_is_behind(state) && !state->hits.failure))
            continue;
        Hour changed = commit_counter(&state->hits, generation);
        earliest = MIN(earliest, changed);
    }
    bool moved = apply_retention(engine);
    if (count_states(engine) || moved || earliest != HOUR_NO_END)
        engine_end_generation(engine, earliest);
    engine->snapshot = next;
    engine->is_testing = true;
    engine->stats.stories = count_live_stories(next);
}

void advance_set_lost(WatchEngine *engine, const Buffer *lost, const Snapshot *next)
{
    if (slice_equal((Slice){lost->data, lost->length},
                    (Slice){engine->lost.data, engine->lost.length}))
        return;
    g_autofree char *damage = engine->watches->len ? snapshot_damage(next) : NULL;
    if (damage)
        ENGINE_WARN(engine, "watches skip the hours of a segment: %s", damage);
    LOCK_GUARD(&engine->lock);
    engine->lost.length = 0;
    buffer_append(&engine->lost, lost->data, lost->length);
    counter_clear(&engine->all_stories);
    forget_sums(engine);
}

/* Returns the part of `next` that can be counted. */
static Snapshot *leave_out_damage(WatchEngine *engine, Snapshot *next)
{
    g_auto(Buffer) lost = {0};
    Snapshot *intact = intact_snapshot(next, &lost);
    advance_set_lost(engine, &lost, next);
    return intact;
}

/* Takes `next`. `has_stream` is as live_alerts_has_stream. */
static void conclude_pass(WatchEngine *engine, Snapshot *next, bool has_stream)
{
    G_GNUC_UNUSED g_autoptr(Snapshot) replaced = engine->snapshot;
    commit_pass(engine, next);
    engine->streamed_passes += has_stream;
    if (!engine->only_counts)
        live_alerts_note(engine, has_stream);
    for (guint i = 0; i < engine->watches->len; i++) {
        WatchState *state = engine->watches->pdata[i];
        if (state->filter && !watch_state_is_behind(state))
            hours_clear(&state->hits.pending);
    }
}

void advance_start_over(WatchEngine *engine)
{
    LOCK_GUARD(&engine->lock);
    counter_clear(&engine->all_stories);
    forget_sums(engine);
}

/* The delta from the stories that the sums cover, or NULL if it is not needed or cannot be had. */
static GArray *delta_to(const WatchEngine *engine, const Snapshot *next)
{
    return engine->watches->len && engine->all_stories.loaded
               ? delta_between(engine->intact, next, NULL)
               : NULL;
}

/* Brings the sums up to `next`, a part of `whole`. `delta` is from delta_to. */
static void count_step(WatchEngine *engine, Snapshot *whole, Snapshot *next, GArray *delta)
{
    g_autoptr(Snapshot) previous = engine->intact;
    engine->intact = snapshot_ref(next);
    /* If there is no delta, because a segment is damaged or no watches remain, the sums are
     * dropped. The next pass leaves that segment out. */
    if (!delta && engine->all_stories.loaded)
        advance_start_over(engine);
    if (engine->watches->len)
        advance_all_stories(engine, delta, next);
    if (delta) {
        const CounterTools tools = {&engine->counting, engine->background, &engine->stopping,
                                    engine->config.delta_time_limit};
        counters_advance(engine->counters, &tools, &(SnapshotChange){previous, next, delta});
    }
    conclude_pass(engine, snapshot_ref(whole), delta && live_alerts_has_stream(engine, delta));
}

typedef struct {
    WatchEngine *engine;
    Snapshot *whole;
    Snapshot *next;
} BaselineStep;

/* A thread cannot raise its priority again, so this step runs on a new thread, while the engine's
 * thread waits for it. */
static void *count_baselines(void *argument)
{
    const BaselineStep *step = argument;
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + BASELINE_NICENESS);
    g_autoptr(GArray) delta = delta_to(step->engine, step->next);
    count_step(step->engine, step->whole, step->next, delta);
    return NULL;
}

static void set_lacks_baselines(WatchEngine *engine, bool lacks)
{
    LOCK_GUARD(&engine->lock);
    engine->lacks_baselines = lacks;
}

/* `newer` is from rows_first_snapshot. Alerts are tested and saved only after both steps. */
static void count_rows_first(WatchEngine *engine, Snapshot *whole, Snapshot *next, Snapshot *newer)
{
    g_autoptr(GArray) rows = delta_to(engine, newer);
    set_lacks_baselines(engine, true);
    count_step(engine, whole, newer, rows);
    engine_wake_subscribers(engine);
    BaselineStep step = {engine, whole, next};
    pthread_join(thread_start("baselines", count_baselines, &step), NULL);
    set_lacks_baselines(engine, false);
}

void advance_to(WatchEngine *engine, Snapshot *whole)
{
    g_autoptr(Snapshot) next = leave_out_damage(engine, whole);
    g_autoptr(GArray) delta = delta_to(engine, next);
    g_autoptr(Snapshot) newer =
        delta && !engine->only_counts ? rows_first_snapshot(engine, next, delta) : NULL;
    if (newer)
        count_rows_first(engine, whole, next, newer);
    else
        count_step(engine, whole, next, delta);
    snapshot_unref(whole);
    if (engine->all_stories.loaded)
        counters_start(engine->counters, engine->background, next);
}

void advance_with_shards(WatchEngine *engine, bool must_sync)
{
    if (engine->watches->len == 0)
        advance_start_over(engine);
    GError *failure = NULL;
    bool has_stream = false;
    Snapshot *next = shard_sums_gather(engine, must_sync, &has_stream, &failure);
    pthread_mutex_lock(&engine->lock);
    g_clear_error(&engine->shard_failure);
    engine->shard_failure = failure;
    pthread_mutex_unlock(&engine->lock);
    if (next) {
        snapshot_unref(engine->intact);
        engine->intact = snapshot_ref(next);
        engine->lacks_stories = false;
        commit_all_stories(engine);
    }
    conclude_pass(engine, next ? next : snapshot_ref(engine->snapshot), has_stream);
}

void advance_retry(WatchEngine *engine)
{
    LOCK_GUARD(&engine->lock);
    g_clear_pointer(&engine->all_stories.error, g_free);
    for (guint i = 0; i < engine->counters->len; i++)
        g_clear_pointer(&((Counter *)engine->counters->pdata[i])->error, g_free);
    count_states(engine);
}
