#include "window/watch/rows.h"

#include "window/watch/state.h"

/* Iterates over a watch's rows by joining its hits with the totals of its filter. The totals have a
 * cell for every row. Lost hours have no row. */
typedef struct {
    const HourSeries *hits;
    const HourSeries *totals;
    const Buffer *lost;
    uint32_t hit;
    uint32_t total;
    WatchRow row;
    uint64_t generation; /* the generation of the row's last change */
} RowWalk;

static RowWalk walk_from(const WatchEngine *engine, const WatchState *state, Hour from)
{
    const HourSeries *hits = &state->hits.sums;
    const HourSeries *totals = &state->filter->totals.sums;
    return (RowWalk){.hits = hits,
                     .totals = totals,
                     .lost = &engine->lost,
                     .hit = hours_find(hits, from),
                     .total = hours_find(totals, from)};
}

static bool walk_next(RowWalk *walk)
{
    const HourCell *total = NULL;
    while (!total || lost_hours_overlap(walk->lost, total->hour, total->hour)) {
        if (walk->total == walk->totals->count)
            return false;
        total = &walk->totals->cells[walk->total++];
    }
    while (walk->hit < walk->hits->count && walk->hits->cells[walk->hit].hour < total->hour)
        walk->hit++;
    HourCell hits = {0};
    if (walk->hit < walk->hits->count && walk->hits->cells[walk->hit].hour == total->hour)
        hits = walk->hits->cells[walk->hit];
    walk->row =
        (WatchRow){hour_start(total->hour), hits.count, total->count, hits.tone_sum, hits.scored};
    walk->generation = MAX(total->generation, hits.generation);
    return true;
}

Hour engine_earliest_change(const WatchEngine *engine, uint64_t generation)
{
    if (engine->stats.generation - generation > RECENT_GENERATIONS)
        return HOUR_NO_START;
    Hour earliest = HOUR_NO_END;
    for (uint64_t later = generation + 1; later <= engine->stats.generation; later++)
        earliest = MIN(earliest, engine->earliest_changed[later % RECENT_GENERATIONS]);
    return earliest;
}

static const WatchState *find_loaded(const WatchEngine *engine, const Watch *watch)
{
    const WatchState *state = g_hash_table_lookup(engine->by_name, watch->name);
    return state && watch_same_definition(state->watch, watch) && watch_state_epoch(engine, state)
               ? state
               : NULL;
}

static RowsCursor cursor_now(const WatchEngine *engine, const WatchState *state)
{
    return (RowsCursor){watch_state_epoch(engine, state), engine->stats.generation,
                        hour_start(state->retained_from)};
}

GPtrArray *watch_engine_list(WatchEngine *engine, uint64_t *list_generation)
{
    GPtrArray *watches = watch_array_new();
    LOCK_GUARD(&engine->lock);
    for (guint i = 0; i < engine->watches->len; i++) {
        const Watch *watch = ((const WatchState *)engine->watches->pdata[i])->watch;
        g_ptr_array_add(watches, watch_copy(watch));
    }
    *list_generation = engine->stats.list_generation;
    return watches;
}

bool watch_engine_rows(WatchEngine *engine, const Watch *watch, int64_t from, size_t limit,
                       Buffer *rows, RowsCursor *cursor)
{
    LOCK_GUARD(&engine->lock);
    const WatchState *state = find_loaded(engine, watch);
    if (!state || state->loading_since)
        return false;
    RowWalk walk = walk_from(engine, state, MAX(hour_of(from), state->retained_from));
    while (BUFFER_COUNT(rows, WatchRow) < limit && walk_next(&walk))
        if (walk.row.total)
            BUFFER_PUSH(rows, WatchRow, walk.row);
    *cursor = cursor_now(engine, state);
    return true;
}

static void list_expired(const WatchEngine *engine, const WatchState *state, Hour from,
                         RowChanges *changes)
{
    const HourSeries *all_stories = &engine->all_stories.sums;
    uint32_t end = hours_find(all_stories, state->retained_from);
    for (uint32_t i = hours_find(all_stories, from); i < end; i++)
        BUFFER_PUSH(&changes->expired, int64_t, hour_start(all_stories->cells[i].hour));
}

bool watch_engine_row_changes(WatchEngine *engine, const Watch *watch, RowsCursor *cursor,
                              RowChanges *changes)
{
    changes->rows.length = changes->expired.length = 0;
    LOCK_GUARD(&engine->lock);
    const WatchState *state = find_loaded(engine, watch);
    Hour from = hour_of(cursor->from);
    if (!state || cursor->epoch != watch_state_epoch(engine, state) || from > state->retained_from)
        return false;
    if (state->loading_since)
        return true;
    if (from < state->retained_from) {
        /* If more hours have expired than remain, the reader may hold few of the expired ones, and
         * a full comparison costs less than deleting each. */
        const HourSeries *all_stories = &engine->all_stories.sums;
        uint32_t first_retained = hours_find(all_stories, state->retained_from);
        if (first_retained - hours_find(all_stories, from) > all_stories->count - first_retained)
            return false;
        list_expired(engine, state, from, changes);
    }
    Hour earliest = engine_earliest_change(engine, cursor->generation);
    for (RowWalk walk = walk_from(engine, state, MAX(earliest, state->retained_from));
         walk_next(&walk);)
        if (walk.generation > cursor->generation)
            BUFFER_PUSH(&changes->rows, WatchRow, walk.row);
    *cursor = cursor_now(engine, state);
    return true;
}

void watch_engine_lost_hours(WatchEngine *engine, Buffer *lost)
{
    LOCK_GUARD(&engine->lock);
    buffer_append(lost, engine->lost.data, engine->lost.length);
}

int64_t watch_engine_retained_from(WatchEngine *engine, const Watch *watch)
{
    LOCK_GUARD(&engine->lock);
    const WatchState *state = g_hash_table_lookup(engine->by_name, watch->name);
    return state ? hour_start(state->retained_from) : TIME_NO_START;
}

static size_t count_hours_from(const HourSeries *all_stories, Hour from)
{
    size_t count = 0;
    for (uint32_t i = hours_find(all_stories, from); i < all_stories->count; i++)
        count += all_stories->cells[i].count > 0;
    return count;
}

char *watch_engine_describe_shortening(WatchEngine *engine, const GPtrArray *watches)
{
    LOCK_GUARD(&engine->lock);
    const WatchState *shortest = NULL;
    size_t count = 0;
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        const WatchState *state = g_hash_table_lookup(engine->by_name, watch->name);
        if (!state || !watch_state_is_shortened(engine, state))
            continue;
        count++;
        if (!shortest || state->retained_from > shortest->retained_from)
            shortest = state;
    }
    if (!shortest)
        return NULL;
    const HourSeries *all_stories = &engine->all_stories.sums;
    return g_strdup_printf("%zu %s less than the whole history in Redis: '%s' keeps the newest %zu "
                           "of %zu hours; --redis-retain sets how much all watches keep",
                           count, count == 1 ? "watch gets" : "watches get", shortest->watch->name,
                           count_hours_from(all_stories, shortest->retained_from),
                           count_hours_from(all_stories, HOUR_NO_START));
}

bool watch_engine_changes(WatchEngine *engine, uint64_t *generation, WatchRowVisitor visit,
                          void *context)
{
    LOCK_GUARD(&engine->lock);
    /* These readers are also told of the hours before the rows, which are not final yet. */
    if (engine->lacks_baselines)
        return true;
    uint64_t since = *generation;
    *generation = engine->stats.generation;
    if (since < engine->last_rejoined)
        return false;
    Hour earliest = engine_earliest_change(engine, since);
    for (guint i = 0; i < engine->watches->len && earliest != HOUR_NO_END; i++) {
        const WatchState *state = engine->watches->pdata[i];
        if (!watch_state_is_counted(engine, state))
            continue;
        for (RowWalk walk = walk_from(engine, state, earliest); walk_next(&walk);)
            if (walk.generation > since && !visit(state->watch->name, &walk.row, context))
                return false;
    }
    return true;
}
