#include "window/watch/rows.h"

#include "window/watch/state.h"

/* Walks a watch's hits beside the totals of its scope, which has a cell for every row. */
typedef struct {
    const HourSeries *hits;
    const HourSeries *totals;
    uint32_t hit;
    uint32_t total;
    WatchRow row;
    uint64_t generation; /* of the row's last change */
} RowWalk;

static RowWalk walk_from(const Tracked *tracked, Hour from)
{
    const HourSeries *hits = &tracked->hits.sums;
    const HourSeries *totals = &tracked->scope->totals.sums;
    return (RowWalk){.hits = hits,
                     .totals = totals,
                     .hit = hours_find(hits, from),
                     .total = hours_find(totals, from)};
}

static bool walk_next(RowWalk *walk)
{
    if (walk->total == walk->totals->count)
        return false;
    const HourCell *total = &walk->totals->cells[walk->total++];
    while (walk->hit < walk->hits->count && walk->hits->cells[walk->hit].hour < total->hour)
        walk->hit++;
    HourCell hits = {0};
    if (walk->hit < walk->hits->count && walk->hits->cells[walk->hit].hour == total->hour)
        hits = walk->hits->cells[walk->hit];
    walk->row =
        (WatchRow){hour_start(total->hour), hits.count, total->count, hits.tone_sum, hits.judged};
    walk->generation = MAX(total->generation, hits.generation);
    return true;
}

static Hour earliest_change_since(const WatchEngine *engine, uint64_t generation)
{
    if (engine->stats.generation - generation > RECENT_GENERATIONS)
        return HOUR_NO_START;
    Hour earliest = HOUR_NO_END;
    for (uint64_t later = generation + 1; later <= engine->stats.generation; later++)
        earliest = MIN(earliest, engine->earliest_changed[later % RECENT_GENERATIONS]);
    return earliest;
}

static const Tracked *find_whole(const WatchEngine *engine, const Watch *watch)
{
    const Tracked *tracked = g_hash_table_lookup(engine->by_name, watch->name);
    return tracked && watch_means_the_same(tracked->watch, watch) && tracked_epoch(engine, tracked)
               ? tracked
               : NULL;
}

static RowsCursor cursor_now(const WatchEngine *engine, const Tracked *tracked)
{
    return (RowsCursor){tracked_epoch(engine, tracked), engine->stats.generation,
                        hour_start(engine->retained_from)};
}

GPtrArray *watch_engine_list(WatchEngine *engine, uint64_t *list_generation)
{
    GPtrArray *watches = watch_array_new();
    LOCK_GUARD(&engine->lock);
    for (guint i = 0; i < engine->tracked->len; i++) {
        const Watch *watch = ((const Tracked *)engine->tracked->pdata[i])->watch;
        g_ptr_array_add(watches, watch_new(watch->name, watch->query, watch->where));
    }
    *list_generation = engine->stats.list_generation;
    return watches;
}

bool watch_engine_rows(WatchEngine *engine, const Watch *watch, int64_t from, Buffer *rows,
                       RowsCursor *cursor)
{
    LOCK_GUARD(&engine->lock);
    const Tracked *tracked = find_whole(engine, watch);
    if (!tracked)
        return false;
    for (RowWalk walk = walk_from(tracked, MAX(hour_of(from), engine->retained_from));
         walk_next(&walk);)
        if (walk.row.total)
            BUFFER_PUSH(rows, WatchRow, walk.row);
    *cursor = cursor_now(engine, tracked);
    return true;
}

static void list_expired(const WatchEngine *engine, const Tracked *tracked, Hour from,
                         RowChanges *changes)
{
    const HourSeries *calendar = &engine->calendar.sums;
    uint32_t end = hours_find(calendar, engine->retained_from);
    for (uint32_t i = hours_find(calendar, from); i < end; i++)
        BUFFER_PUSH(&changes->expired, int64_t, hour_start(calendar->cells[i].hour));
    for (RowWalk walk = walk_from(tracked, engine->retained_from); walk_next(&walk);)
        changes->retained += walk.row.total > 0;
}

bool watch_engine_row_changes(WatchEngine *engine, const Watch *watch, RowsCursor *cursor,
                              RowChanges *changes)
{
    changes->rows.length = changes->expired.length = changes->retained = 0;
    LOCK_GUARD(&engine->lock);
    const Tracked *tracked = find_whole(engine, watch);
    Hour from = hour_of(cursor->from);
    if (!tracked || cursor->epoch != tracked_epoch(engine, tracked) || from > engine->retained_from)
        return false;
    if (from < engine->retained_from) {
        /* After a leap, the copy may hold few of the hours passed; comparing it costs less. */
        const HourSeries *calendar = &engine->calendar.sums;
        uint32_t first_retained = hours_find(calendar, engine->retained_from);
        if (first_retained - hours_find(calendar, from) > calendar->count - first_retained)
            return false;
        list_expired(engine, tracked, from, changes);
    }
    Hour earliest = earliest_change_since(engine, cursor->generation);
    for (RowWalk walk = walk_from(tracked, MAX(earliest, engine->retained_from)); walk_next(&walk);)
        if (walk.generation > cursor->generation)
            BUFFER_PUSH(&changes->rows, WatchRow, walk.row);
    *cursor = cursor_now(engine, tracked);
    return true;
}

bool watch_engine_changes(WatchEngine *engine, uint64_t *generation, WatchRowVisitor visit,
                          void *context)
{
    LOCK_GUARD(&engine->lock);
    uint64_t since = *generation;
    *generation = engine->stats.generation;
    Hour earliest = earliest_change_since(engine, since);
    for (guint i = 0; i < engine->tracked->len && earliest != HOUR_NO_END; i++) {
        const Tracked *tracked = engine->tracked->pdata[i];
        if (!tracked_epoch(engine, tracked))
            continue;
        for (RowWalk walk = walk_from(tracked, earliest); walk_next(&walk);)
            if (walk.generation > since && !visit(tracked->watch->name, &walk.row, context))
                return false;
    }
    return true;
}
