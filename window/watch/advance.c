/* Keeps the hourly sums in step with the newest snapshot. Counters that are loaded are updated from
 * the difference between two snapshots. New counters are loaded by counting the history. */
#include "window/alert/rule.h"
#include "window/watch/limits.h"
#include "window/watch/state.h"

enum {
    /* The spike rule looks back over its baseline, its longest window and a quiet day. */
    RULE_HOURS = RULE_BASELINE_HOURS + DAY_HOURS + RULE_QUIET_HOURS + 1,
    LOAD_BATCH_MAX = 1024,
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

static Hour first_retained_hour(const WatchEngine *engine)
{
    if (engine->config.retain)
        return hour_of(hour_start(engine_newest_hour(engine) + 1) - engine->config.retain);
    const HourSeries *all_stories = &engine->all_stories.sums;
    uint32_t room = LIMIT_RETAINED_ROWS / MAX(engine->watches->len, 1);
    for (uint32_t i = all_stories->count > room ? all_stories->count : 0; i-- > 0;)
        if (all_stories->cells[i].count && room-- == 0)
            return all_stories->cells[i].hour + 1;
    return HOUR_NO_START;
}

/* Adds the counter's pending counts to its sums, or empties it and records the error if counting
 * failed. Returns the earliest hour that changed. The caller holds the lock. */
static Hour commit_counter(Counter *counter, uint64_t generation)
{
    if (!counter->failure)
        return hours_add(&counter->sums, &counter->pending, generation);
    char *message = g_strdup(counter->failure->message);
    counter_clear(counter);
    counter->error = message;
    return HOUR_NO_END;
}

static void name_failed_watch(WatchStats *stats, const char *name)
{
    size_t length = strlen(stats->failed_names);
    size_t room = sizeof stats->failed_names - length;
    if (strlen(name) + sizeof ", ''" <= room)
        g_snprintf(stats->failed_names + length, room, "%s'%s'", length ? ", " : "", name);
}

static void count_states(WatchEngine *engine)
{
    WatchStats *stats = &engine->stats;
    size_t failed_before = stats->failed;
    const WatchState *failed = NULL;
    stats->loading = stats->failed = 0;
    *stats->failed_names = '\0';
    stats->cells = engine->all_stories.sums.count;
    for (guint i = 0; i < engine->counters->len; i++)
        stats->cells += ((const Counter *)engine->counters->pdata[i])->sums.count;
    for (guint i = 0; i < engine->watches->len; i++) {
        const WatchState *state = engine->watches->pdata[i];
        if (watch_state_error(engine, state)) {
            stats->failed++;
            failed = state;
            name_failed_watch(stats, state->watch->name);
        } else {
            stats->loading += !watch_state_epoch(engine, state);
        }
    }
    if (failed && stats->failed > failed_before && !atomic_load(&engine->stopping))
        g_warning("watch '%s' cannot be counted: %s", failed->watch->name,
                  watch_state_error(engine, failed));
}

/* Empties every counter, so that it is loaded again. This must be done whenever all_stories is
 * emptied, because no delta is computed until that is loaded. The caller holds the lock. */
static void forget_sums(WatchEngine *engine)
{
    for (guint i = 0; i < engine->counters->len; i++)
        counter_clear(engine->counters->pdata[i]);
}

/* Updates the count of all stories. `delta` is NULL if that counter is not loaded, and then all of
 * `next` is counted. */
static void advance_all_stories(WatchEngine *engine, const GArray *delta, const Snapshot *next)
{
    Counter *all_stories = &engine->all_stories;
    if (all_stories->error)
        return;
    g_autoptr(GArray) history = delta ? NULL : delta_between(NULL, next, NULL);
    counting_run(&engine->counting, delta ? delta : history, HOUR_NO_START, HOUR_NO_END,
                 &all_stories, 1);
    LOCK_GUARD(&engine->lock);
    commit_counter(all_stories, 0);
    hours_clear(&all_stories->pending);
    all_stories->loaded = !all_stories->error;
    if (all_stories->error)
        forget_sums(engine);
}

static GPtrArray *loaded_counters(const WatchEngine *engine)
{
    GPtrArray *loaded = g_ptr_array_sized_new(engine->counters->len);
    for (guint i = 0; i < engine->counters->len; i++)
        if (((const Counter *)engine->counters->pdata[i])->loaded)
            g_ptr_array_add(loaded, engine->counters->pdata[i]);
    return loaded;
}

static void advance_counters(WatchEngine *engine, const GArray *delta, Snapshot *next)
{
    Hour retained_from = first_retained_hour(engine);
    Hour kept_from = MIN(retained_from, engine_newest_hour(engine) - RULE_HOURS);
    g_autoptr(GPtrArray) loaded = loaded_counters(engine);
    Counter *const *counters = (Counter *const *)loaded->pdata;
    if (delta) {
        counting_run(&engine->counting, delta, MAX(kept_from, engine->kept_from), HOUR_NO_END,
                     counters, loaded->len);
        live_alerts_prepare(engine, delta);
    }
    if (kept_from < engine->kept_from && loaded->len) {
        g_autoptr(GArray) history = delta_between(NULL, next, NULL);
        counting_run(&engine->counting, history, kept_from, engine->kept_from, counters,
                     loaded->len);
    }

    pthread_mutex_lock(&engine->lock);
    Hour earliest = HOUR_NO_END;
    for (guint i = 0; i < loaded->len; i++) {
        Hour changed = commit_counter(counters[i], engine->stats.generation + 1);
        earliest = MIN(earliest, changed);
        if (kept_from > engine->kept_from)
            hours_drop_before(&counters[i]->sums, kept_from);
    }
    size_t failed_before = engine->stats.failed;
    count_states(engine);
    if (earliest != HOUR_NO_END || retained_from != engine->retained_from ||
        engine->stats.failed != failed_before)
        engine_end_generation(engine, earliest);
    engine->retained_from = retained_from;
    pthread_mutex_unlock(&engine->lock);
    engine->kept_from = kept_from;
}

void advance_to(WatchEngine *engine, Snapshot *next)
{
    g_autoptr(Snapshot) previous = engine->snapshot;
    g_autoptr(GArray) delta = NULL;
    if (engine->watches->len && engine->all_stories.loaded)
        delta = delta_between(previous, next, NULL);
    /* If there is no delta, because a segment is damaged or no watches remain, the sums are
     * dropped. Counting them again reports any damage that affects a watch. */
    if (!delta && engine->all_stories.loaded) {
        LOCK_GUARD(&engine->lock);
        counter_clear(&engine->all_stories);
        forget_sums(engine);
    }
    if (engine->watches->len)
        advance_all_stories(engine, delta, next);
    advance_counters(engine, delta, next);
    engine->snapshot = next;
    live_alerts_check(engine);
    for (guint i = 0; i < engine->counters->len; i++)
        hours_clear(&((Counter *)engine->counters->pdata[i])->pending);
}

static void load_batch(WatchEngine *engine, const GArray *history, Counter *const *counters,
                       size_t count)
{
    counting_run(&engine->counting, history, engine->kept_from, HOUR_NO_END, counters, count);
    LOCK_GUARD(&engine->lock);
    engine_end_generation(engine, HOUR_NO_END);
    for (size_t i = 0; i < count; i++) {
        Counter *counter = counters[i];
        commit_counter(counter, 0);
        hours_clear(&counter->pending);
        counter->loaded = counter->error ? 0 : engine->stats.generation;
    }
}

/* Counters are loaded in batches that double in size until the deadline. A large batch makes better
 * use of the CPU cache, but starting small keeps a long history from delaying the watches that are
 * already loaded. */
bool advance_load(WatchEngine *engine, int64_t deadline)
{
    if (engine->stats.loading == 0)
        return false;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < engine->counters->len; i++) {
        Counter *counter = engine->counters->pdata[i];
        if (!counter->loaded && !counter->error)
            g_ptr_array_add(waiting, counter);
    }
    g_autoptr(GArray) history = delta_between(NULL, engine->snapshot, NULL);
    size_t batch = 1;
    for (size_t done = 0; done < waiting->len && (!done || g_get_monotonic_time() < deadline);) {
        size_t count = MIN(batch, waiting->len - done);
        load_batch(engine, history, (Counter *const *)waiting->pdata + done, count);
        done += count;
        batch = MIN(batch * 2, LOAD_BATCH_MAX);
    }
    LOCK_GUARD(&engine->lock);
    count_states(engine);
    return engine->stats.loading > 0;
}

void advance_retry(WatchEngine *engine)
{
    LOCK_GUARD(&engine->lock);
    g_clear_pointer(&engine->all_stories.error, g_free);
    for (guint i = 0; i < engine->counters->len; i++)
        g_clear_pointer(&((Counter *)engine->counters->pdata[i])->error, g_free);
}
