#include "window/watch/rows_first.h"

#include "base/bitmap.h"
#include "window/watch/limits.h"

typedef struct {
    Snapshot *whole; /* keeps the segments and their bitmaps alive */
    SnapshotPart *parts;
    GPtrArray *bitmaps; /* owns those that hide more than in `whole` */
} NewerParts;

static void newer_parts_free(void *data)
{
    NewerParts *newer = data;
    snapshot_unref(newer->whole);
    g_free(newer->parts);
    g_ptr_array_unref(newer->bitmaps);
    g_free(newer);
}

static bool is_worth_a_step(const WatchEngine *engine, uint64_t stories)
{
    return stories * engine->watches->len >= LIMIT_BACKFILL_WORK;
}

/* The first hour that the first step must count, or HOUR_NO_START. It is the last one with stories
 * before any row, since retention depends on that too. */
static Hour first_needed_hour(const WatchEngine *engine, const Snapshot *next)
{
    g_auto(Buffer) listed = {0};
    if (!retention_list_snapshot_hours(next, engine->config.corpus, &listed, NULL) ||
        !listed.length)
        return HOUR_NO_START;
    const Hour *hours = BUFFER_ITEMS(&listed, Hour);
    size_t count = BUFFER_COUNT(&listed, Hour);
    Hour newest = MIN(hours[count - 1], hour_of(engine_now(engine)));
    Hour first = newest + 1 - OVERVIEW_HOURS;
    for (guint i = 0; i < engine->watches->len; i++) {
        const WatchState *state = engine->watches->pdata[i];
        Hour retained = retention_first_hour(&engine->retention, &listed, newest, state->watch);
        first = MIN(first, retained);
    }
    while (count > 0 && hours[count - 1] >= first)
        count--;
    return count > 0 ? hours[count - 1] : HOUR_NO_START;
}

/* Hides the stories of `added` from before that time, and returns how many there are. */
static uint32_t hide_older(NewerParts *newer, SnapshotPart *part, const DeltaPart *added,
                           int64_t time)
{
    size_t words = bitmap_words(segment_info(part->segment)->stories);
    uint64_t *hidden =
        part->hidden ? g_memdup2(part->hidden, words * sizeof *hidden) : g_new0(uint64_t, words);
    g_ptr_array_add(newer->bitmaps, hidden);
    size_t end = segment_first_at(part->segment, time);
    uint32_t count = 0;
    for (size_t story = 0; (story = bitmap_next(added->among, story, end)) < end; story++, count++)
        bitmap_set(hidden, story);
    part->hidden = hidden;
    part->live -= count;
    return count;
}

static uint64_t count_added(const GArray *delta)
{
    uint64_t added = 0;
    for (guint i = 0; i < delta->len; i++) {
        const DeltaPart *part = &g_array_index(delta, DeltaPart, i);
        added += part->sign > 0 ? part->count : 0;
    }
    return added;
}

Snapshot *rows_first_snapshot(const WatchEngine *engine, Snapshot *next, const GArray *delta)
{
    Hour first = is_worth_a_step(engine, count_added(delta)) ? first_needed_hour(engine, next)
                                                             : HOUR_NO_START;
    if (first == HOUR_NO_START)
        return NULL;
    NewerParts *newer = g_new(NewerParts, 1);
    *newer = (NewerParts){snapshot_ref(next),
                          g_memdup2(next->parts, next->part_count * sizeof *next->parts),
                          g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Snapshot) snapshot =
        snapshot_new(newer->parts, next->part_count, newer, newer_parts_free);
    uint64_t left_out = 0;
    for (guint i = 0; i < delta->len; i++) {
        const DeltaPart *added = &g_array_index(delta, DeltaPart, i);
        for (size_t j = 0; added->sign > 0 && j < next->part_count; j++)
            if (newer->parts[j].segment == added->segment)
                left_out += hide_older(newer, &newer->parts[j], added, hour_start(first));
    }
    return is_worth_a_step(engine, left_out) ? g_steal_pointer(&snapshot) : NULL;
}
