#include "index/query/match/time_order.h"

#include <stdlib.h>

/* The work that is charged for each hit, as a visitor may write out a whole story. */
enum {
    WORK_VISIT = 1000
};

typedef struct {
    const SnapshotPart *part;
    int64_t due; /* the time of its next hit, negated if the newest come first */
    uint32_t story;
    bool open;
    Arena arena;
    SegmentSelection selected;
} Cursor;

typedef struct {
    QueryContext *context;
    const Snapshot *snapshot;
    const Selection *selection;
    bool newest_first;
    Cursor **queue; /* the cursors that may have more hits, sorted so that the next is last */
    size_t count;
} TimeOrder;

static bool comes_before(const TimeOrder *order, const Cursor *a, const Cursor *b)
{
    return a->due != b->due ? a->due < b->due : (a < b) != order->newest_first;
}

static int compare_latest_first(gconstpointer a, gconstpointer b, gpointer order)
{
    return comes_before(order, *(Cursor *const *)a, *(Cursor *const *)b) ? 1 : -1;
}

/* Moves to the next hit, and opens the segment on the first call. Returns false if there is
 * none. */
static bool advance(const TimeOrder *order, Cursor *cursor)
{
    SegmentSelection *selected = &cursor->selected;
    bool first = !cursor->open;
    cursor->open = true;
    SegmentRequest request = segment_request_of(
        order->snapshot, (size_t)(cursor->part - order->snapshot->parts), SELECT_LISTING);
    if (first && (!segment_selection_open(selected, order->context, &cursor->arena, &request,
                                          order->selection) ||
                  selected->hits.bound == 0))
        return false;
    StoryRange range = selected->range;
    if (order->newest_first) {
        if (!set_bits_last(selected->hits.bits,
                           (StoryRange){range.begin, first ? range.end : cursor->story},
                           &cursor->story))
            return false;
    } else {
        cursor->story = segment_selection_next(selected, selected->hits,
                                               first ? range.begin : cursor->story + 1);
        if (cursor->story == range.end)
            return false;
    }
    int64_t time = segment_time(cursor->part->segment, cursor->story);
    cursor->due = order->newest_first ? -time : time;
    return query_context_check_segment(order->context, cursor->part->segment);
}

/* Advances the cursor at the end of the queue, and sorts it back in. Few segments overlap in time,
 * so it seldom moves far. */
static void advance_soonest(TimeOrder *order)
{
    size_t place = order->count - 1;
    Cursor *cursor = order->queue[place];
    if (!advance(order, cursor)) {
        arena_clear(&cursor->arena);
        order->count--;
        return;
    }
    for (; place > 0 && comes_before(order, order->queue[place - 1], cursor); place--)
        order->queue[place] = order->queue[place - 1];
    order->queue[place] = cursor;
}

void time_order_visit(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                      bool newest_first, TimeOrderVisitor visit, void *data)
{
    /* `spikes` searches thousands of single hours, so other segments must cost next to nothing. */
    size_t count = 0;
    for (size_t i = 0; i < snapshot->part_count; i++)
        count += segment_overlaps(snapshot->parts[i].segment, selection->range);
    g_autofree Cursor *cursors = g_new(Cursor, count + 1);
    g_autofree Cursor **queue = g_new(Cursor *, count + 1);
    TimeOrder order = {context, snapshot, selection, newest_first, queue, 0};
    for (size_t i = 0; order.count < count; i++) {
        if (!segment_overlaps(snapshot->parts[i].segment, selection->range))
            continue;
        const SegmentInfo *info = segment_info(snapshot->parts[i].segment);
        cursors[order.count] = (Cursor){.part = &snapshot->parts[i],
                                        .due = newest_first ? -info->last_time : info->first_time};
        queue[order.count] = &cursors[order.count];
        order.count++;
    }
    qsort_r(queue, order.count, sizeof(Cursor *), compare_latest_first, &order);

    while (order.count > 0 && query_context_spend(context, WORK_VISIT)) {
        Cursor *cursor = queue[order.count - 1];
        int64_t time = newest_first ? -cursor->due : cursor->due;
        if (cursor->open && !visit(&cursor->selected, cursor->story, time, data))
            break;
        advance_soonest(&order);
    }
    for (size_t i = 0; i < order.count; i++)
        arena_clear(&queue[i]->arena);
}
