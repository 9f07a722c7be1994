/* Ranks the watches by how unusual they are. */
#include "window/alert/rule.h"
#include "window/watch/state.h"

#define LOST_DAY "a damaged segment holds stories of the last 24 hours; 'tidings check' names it"

static void clear_overview(void *pointer)
{
    WatchOverview *overview = pointer;
    g_free(overview->watch.name);
    g_free(overview->watch.query);
    g_free(overview->watch.where);
    g_free(overview->error);
    g_free(overview->rows);
}

static WatchRow sum_rows(const WatchState *state, Hour from, Hour to)
{
    HourCell hits = hours_sum(&state->hits.sums, from, to);
    HourCell total = hours_sum(&state->filter->totals.sums, from, to);
    return (WatchRow){hour_start(from), hits.count, total.count, hits.tone_sum, hits.scored};
}

static WatchOverview overview_of(const WatchEngine *engine, const WatchState *state, Hour hour)
{
    const Watch *watch = state->watch;
    WatchOverview overview = {
        .watch = {.name = g_strdup(watch->name),
                  .query = g_strdup(watch->query),
                  .where = g_strdup(watch->where)},
        .error = g_strdup(watch_state_error(engine, state)),
    };
    if (!overview.error && lost_hours_overlap(&engine->lost, hour + 1 - DAY_HOURS, hour))
        overview.error = g_strdup(LOST_DAY);
    overview.loading = !overview.error && !watch_state_is_counted(engine, state);
    if (overview.error || overview.loading)
        return overview;
    overview.time = hour_start(hour);
    overview.day = sum_rows(state, hour + 1 - DAY_HOURS, hour + 1);
    RuleWindow windows[RULE_WINDOWS];
    if (!rule_compute_windows(&state->hits.sums, &state->filter->totals.sums, hour, windows))
        return overview;
    for (size_t i = 0; i < RULE_WINDOWS; i++) {
        if (windows[i].surprise < overview.surprise)
            continue;
        overview.hours = windows[i].hours;
        overview.hits = windows[i].hits.count;
        overview.expected = windows[i].expected;
        overview.surprise = windows[i].surprise;
    }
    return overview;
}

static int compare_overviews(const void *a, const void *b)
{
    const WatchOverview *first = a;
    const WatchOverview *second = b;
    if (first->surprise != second->surprise)
        return first->surprise > second->surprise ? -1 : 1;
    if (first->day.hits != second->day.hits)
        return first->day.hits > second->day.hits ? -1 : 1;
    return strcmp(first->watch.name, second->watch.name);
}

static WatchRow *recent_rows(const WatchEngine *engine, const WatchState *state, Hour last)
{
    WatchRow *rows = g_new(WatchRow, OVERVIEW_HOURS);
    for (Hour i = 0; i < OVERVIEW_HOURS; i++) {
        Hour hour = last + 1 - OVERVIEW_HOURS + i;
        bool is_lost = lost_hours_overlap(&engine->lost, hour, hour);
        rows[i] = is_lost ? (WatchRow){.time = hour_start(hour)} : sum_rows(state, hour, hour + 1);
    }
    return rows;
}

/* The lock is taken for one watch at a time, so that watch_engine_offer never waits long for it. */
GArray *watch_engine_overview(WatchEngine *engine, size_t limit, bool with_rows)
{
    GArray *overviews = g_array_new(FALSE, FALSE, sizeof(WatchOverview));
    g_array_set_clear_func(overviews, clear_overview);
    pthread_mutex_lock(&engine->lock);
    Hour hour = engine_newest_hour(engine);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < engine->watches->len; i++)
        g_ptr_array_add(names,
                        g_strdup(((const WatchState *)engine->watches->pdata[i])->watch->name));
    pthread_mutex_unlock(&engine->lock);

    for (guint i = 0; i < names->len; i++) {
        LOCK_GUARD(&engine->lock);
        const WatchState *state = g_hash_table_lookup(engine->by_name, names->pdata[i]);
        if (!state)
            continue;
        WatchOverview overview = overview_of(engine, state, hour);
        g_array_append_val(overviews, overview);
    }
    g_array_sort(overviews, compare_overviews);
    if (limit && limit < overviews->len)
        g_array_set_size(overviews, (guint)limit);
    for (guint i = 0; with_rows && i < overviews->len; i++) {
        WatchOverview *overview = &g_array_index(overviews, WatchOverview, i);
        LOCK_GUARD(&engine->lock);
        const WatchState *state = g_hash_table_lookup(engine->by_name, overview->watch.name);
        if (state && watch_state_is_counted(engine, state) && !overview->loading &&
            !overview->error)
            overview->rows = recent_rows(engine, state, hour);
    }
    return overviews;
}
