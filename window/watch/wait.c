/* Lets other threads wait until the engine has caught up with their changes. */
#include "base/error.h"
#include "window/watch/limits.h"
#include "window/watch/state.h"

/* A waiting thread checks its deadlines and its `cancelled` flag this often. */
#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

static bool is_worth_waiting_for(const WatchState *state, BackgroundPolicy background,
                                 int64_t started)
{
    if (!state->loading_since || background != BACKGROUND_WAIT_BRIEFLY)
        return state->loading_since && background == BACKGROUND_WAIT;
    int64_t now = g_get_monotonic_time();
    return state->was_counted ? now - started < LIMIT_CATCH_UP_WAIT
                              : now - state->loading_since < LIMIT_HISTORY_WAIT;
}

/* A watch that uses others is counted afresh when one of those changes. */
static bool may_be_redefined(const WatchState *state)
{
    return state->watch->expanded_query && state->loading_since && !state->was_counted;
}

/* The caller holds the lock. */
static bool has_awaited_watch(const WatchEngine *engine, const WatchWait *wait, int64_t started)
{
    if (engine->is_testing && wait->background == BACKGROUND_WAIT)
        return true;
    if (engine->stats.loading == 0)
        return false;
    for (guint i = 0; wait->watches && i < wait->watches->len; i++) {
        const Watch *watch = wait->watches->pdata[i];
        const WatchState *state = g_hash_table_lookup(engine->by_name, watch->name);
        if (state && state->loading_since)
            return true;
    }
    for (guint i = 0; i < engine->watches->len; i++) {
        const WatchState *state = engine->watches->pdata[i];
        if (is_worth_waiting_for(state, wait->background, started) ||
            (wait->watches && may_be_redefined(state)))
            return true;
    }
    return false;
}

/* The caller holds the lock. */
static bool check_watches(const WatchEngine *engine, GError **error)
{
    if (engine->list_failure) {
        g_propagate_error(error, g_error_copy(engine->list_failure));
        return false;
    }
    if (engine->shard_failure && engine->watches->len)
        return FAIL(error, ERROR_UNAVAILABLE, "%s", engine->shard_failure->message);
    for (guint i = 0; i < engine->watches->len; i++) {
        const WatchState *state = engine->watches->pdata[i];
        const char *cause = watch_state_error(engine, state);
        if (cause)
            return FAIL(error, ERROR_FAILED, "watch '%s' cannot be counted: %s", state->watch->name,
                        cause);
    }
    return true;
}

bool watch_engine_wait(WatchEngine *engine, const WatchWait *wait, GError **error)
{
    int64_t started = g_get_monotonic_time();
    LOCK_GUARD(&engine->lock);
    uint64_t ticket = ++engine->syncs_requested;
    pthread_cond_broadcast(&engine->changed);
    while (engine->syncs_done < ticket || has_awaited_watch(engine, wait, started)) {
        if (wait->cancelled && atomic_load(wait->cancelled))
            return FAIL(error, ERROR_UNAVAILABLE, "the watches are still being counted");
        condition_wait_until(&engine->changed, &engine->lock,
                             g_get_monotonic_time() + POLL_INTERVAL);
    }
    return check_watches(engine, error);
}

bool watch_engine_sync(WatchEngine *engine, GError **error)
{
    return watch_engine_wait(engine, &(WatchWait){.background = BACKGROUND_WAIT}, error);
}
