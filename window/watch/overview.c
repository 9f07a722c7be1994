/* Ranks the watches by how unusual they are. */
#include "index/query/series.h"
#include "window/alert/rule.h"
#include "window/watch/limits.h"
#include "window/watch/references.h"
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
    overview.has_counts = true;
    overview.time = hour_start(hour);
    overview.day = sum_rows(state, hour + 1 - DAY_HOURS, hour + 1);
    overview.loading = engine->lacks_baselines;
    RuleWindow windows[RULE_WINDOWS];
    if (overview.loading ||
        !rule_compute_windows(&state->hits.sums, &state->filter->totals.sums, hour, windows))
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

/* Returns the watch's last OVERVIEW_HOURS without tone, or NULL if that fails or takes too long. */
static Series *count_week(WatchEngine *engine, QueryContext *query_context, const char *name,
                          Hour last)
{
    pthread_mutex_lock(&engine->lock);
    const WatchState *state = g_hash_table_lookup(engine->by_name, name);
    /* Until all stories are counted, the hour of the newest is not known. */
    bool can_count = state && engine->all_stories.loaded && last == engine_newest_hour(engine);
    g_autoptr(Watch) watch = can_count ? watch_copy(state->watch) : NULL;
    g_autoptr(Snapshot) snapshot = snapshot_ref(engine->snapshot);
    pthread_mutex_unlock(&engine->lock);

    g_auto(ParsedWatch) parsed = {0};
    if (!watch || !parsed_watch_init(&parsed, watch, NULL, engine->config.corpus, NULL))
        return NULL;
    const Selection week = {
        parsed.query, parsed.where, {hour_start(last + 1 - OVERVIEW_HOURS), hour_start(last + 1)}};
    const SeriesOptions hourly = {.by = {.milliseconds = HOUR_MS}};
    return series_count(query_context, snapshot, &week, &hourly, NULL);
}

static void take_counts(WatchOverview *overview, const Series *week, bool with_rows)
{
    g_autofree WatchRow *rows = g_new(WatchRow, OVERVIEW_HOURS);
    for (size_t i = 0; i < OVERVIEW_HOURS; i++)
        rows[i] = (WatchRow){.time = buckets_start(&week->buckets, i),
                             .hits = week->hits[i],
                             .total = week->total[i]};
    for (size_t i = OVERVIEW_HOURS - DAY_HOURS; i < OVERVIEW_HOURS; i++) {
        overview->day.hits += rows[i].hits;
        overview->day.total += rows[i].total;
    }
    overview->has_counts = true;
    overview->time = rows[OVERVIEW_HOURS - 1].time;
    overview->rows = with_rows ? g_steal_pointer(&rows) : NULL;
}

static void count_loading(WatchEngine *engine, GArray *overviews, Hour hour, bool with_rows)
{
    g_autoptr(QueryContext) query_context = query_context_new();
    query_context_use_lexicons(query_context, engine->directory);
    int64_t deadline = g_get_monotonic_time() + LIMIT_OVERVIEW_TIME;
    for (guint i = 0; i < overviews->len; i++) {
        WatchOverview *overview = &g_array_index(overviews, WatchOverview, i);
        int64_t now = g_get_monotonic_time();
        if (!overview->loading || overview->has_counts || now >= deadline)
            continue;
        query_context_set_deadline(query_context, MIN(deadline, now + LIMIT_OVERVIEW_WATCH_TIME),
                                   &engine->stopping);
        g_autoptr(Series) week = count_week(engine, query_context, overview->watch.name, hour);
        if (week)
            take_counts(overview, week, with_rows);
    }
}

/* Returns a new set of the names. The caller holds the lock. */
static GHashTable *wanted_names(const WatchEngine *engine, const char *const *names)
{
    GHashTable *wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *name = names; name && *name; name++)
        g_hash_table_add(wanted, g_strdup(*name));
    if (g_hash_table_size(wanted))
        return wanted;
    for (guint i = 0; i < engine->watches->len; i++)
        g_hash_table_add(wanted,
                         g_strdup(((const WatchState *)engine->watches->pdata[i])->watch->name));
    return wanted;
}

/* The lock is taken for one watch at a time, so that watch_engine_offer never waits long for it. */
GArray *watch_engine_overview(WatchEngine *engine, const OverviewRequest *request)
{
    GArray *overviews = g_array_new(FALSE, FALSE, sizeof(WatchOverview));
    g_array_set_clear_func(overviews, clear_overview);
    pthread_mutex_lock(&engine->lock);
    Hour hour = engine_newest_hour(engine);
    g_autoptr(GHashTable) names = wanted_names(engine, request->names);
    pthread_mutex_unlock(&engine->lock);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names);
    for (void *name = NULL; g_hash_table_iter_next(&iterator, &name, NULL);) {
        LOCK_GUARD(&engine->lock);
        const WatchState *state = g_hash_table_lookup(engine->by_name, name);
        if (!state)
            continue;
        WatchOverview overview = overview_of(engine, state, hour);
        g_array_append_val(overviews, overview);
    }
    g_array_sort(overviews, compare_overviews);
    if (request->limit && request->limit < overviews->len)
        g_array_set_size(overviews, (guint)request->limit);
    for (guint i = 0; request->with_rows && i < overviews->len; i++) {
        WatchOverview *overview = &g_array_index(overviews, WatchOverview, i);
        LOCK_GUARD(&engine->lock);
        const WatchState *state = g_hash_table_lookup(engine->by_name, overview->watch.name);
        if (state && watch_state_is_counted(engine, state) && overview->has_counts)
            overview->rows = recent_rows(engine, state, hour);
    }
    count_loading(engine, overviews, hour, request->with_rows);
    return overviews;
}
