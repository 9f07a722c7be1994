#include "index/query/match/time_order.h"

#include <stdlib.h>

/* A visitor may write out a whole story. */
enum {
    WORK_VISIT = 1000
};

typedef struct {
    const SnapshotPart *part;
    int64_t due; /* when its next hit comes: the time, negated for newest first */
    uint32_t story;
    bool open;
    Arena arena;
    Selected selected;
} Cursor;

typedef struct {
    QueryContext *query_context;
    const Selection *selection;
    bool newest_first;
    Cursor **queue; /* those with more to come, the soonest last */
    size_t count;
} Timeline;

static bool comes_before(const Timeline *timeline, const Cursor *a, const Cursor *b)
{
    return a->due != b->due ? a->due < b->due : (a < b) != timeline->newest_first;
}

static int compare_latest_first(gconstpointer a, gconstpointer b, gpointer timeline)
{
    return comes_before(timeline, *(Cursor *const *)a, *(Cursor *const *)b) ? 1 : -1;
}

/* Moves to the next hit, opening the segment if need be. False if there is none. */
static bool advance(const Timeline *timeline, Cursor *cursor)
{
    Selected *selected = &cursor->selected;
    bool first = !cursor->open;
    cursor->open = true;
    Scope scope = {
        .segment = cursor->part->segment, .hidden = cursor->part->hidden, .need = NEED_LISTING};
    if (first && (!selected_open(selected, timeline->query_context, &cursor->arena, scope,
                                 timeline->selection) ||
                  selected->hits.bound == 0))
        return false;
    StoryRange range = selected->range;
    if (timeline->newest_first) {
        if (!members_last(selected->hits.bits,
                          (StoryRange){range.begin, first ? range.end : cursor->story},
                          &cursor->story))
            return false;
    } else {
        cursor->story =
            selected_next(selected, selected->hits, first ? range.begin : cursor->story + 1);
        if (cursor->story == range.end)
            return false;
    }
    int64_t time = segment_time(cursor->part->segment, cursor->story);
    cursor->due = timeline->newest_first ? -time : time;
    return query_context_vouch(timeline->query_context, cursor->part->segment);
}

/* Moves the soonest cursor on, and back into its place. Few segments overlap, so that is near. */
static void advance_soonest(Timeline *timeline)
{
    size_t place = timeline->count - 1;
    Cursor *cursor = timeline->queue[place];
    if (!advance(timeline, cursor)) {
        arena_clear(&cursor->arena);
        timeline->count--;
        return;
    }
    for (; place > 0 && comes_before(timeline, timeline->queue[place - 1], cursor); place--)
        timeline->queue[place] = timeline->queue[place - 1];
    timeline->queue[place] = cursor;
}

void timeline_visit(QueryContext *query_context, const Snapshot *snapshot,
                    const Selection *selection, bool newest_first, TimelineVisitor visit,
                    void *context)
{
    g_autofree Cursor *cursors = g_new0(Cursor, snapshot->part_count + 1);
    g_autofree Cursor **queue = g_new(Cursor *, snapshot->part_count + 1);
    Timeline timeline = {query_context, selection, newest_first, queue, 0};
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SegmentInfo *info = segment_info(snapshot->parts[i].segment);
        cursors[i].part = &snapshot->parts[i];
        cursors[i].due = newest_first ? -info->last_time : info->first_time;
        queue[timeline.count++] = &cursors[i];
    }
    qsort_r(queue, timeline.count, sizeof(Cursor *), compare_latest_first, &timeline);

    while (timeline.count > 0 && query_context_spend(query_context, WORK_VISIT)) {
        Cursor *cursor = queue[timeline.count - 1];
        int64_t time = newest_first ? -cursor->due : cursor->due;
        if (cursor->open && !visit(&cursor->selected, cursor->story, time, context))
            break;
        advance_soonest(&timeline);
    }
    for (size_t i = 0; i < timeline.count; i++)
        arena_clear(&queue[i]->arena);
}
