#include "index/query/aggregate/parallel.h"

#include "base/threads.h"
#include "index/query/parallel.h"

enum {
    /* Collecting this much text takes about a millisecond, and many times a slice's overhead. */
    SLICE_WORDS_MIN = 200000,
    /* More slices than cores let a helper that comes late still take its share. */
    SLICES_PER_CORE = 2,
};

/* The partial results of one aggregation. A thread takes one for each slice, so there are only as
 * many as have been in use at once. */
typedef struct {
    const Aggregation *aggregation;
    void *result;         /* the caller's */
    atomic_bool is_taken; /* whether `result` is in use */
    pthread_mutex_t lock; /* Guards others. */
    GSList *others;       /* those that are not in use */
} Partials;

static void *take_partial(Partials *partials)
{
    if (!atomic_exchange(&partials->is_taken, true))
        return partials->result;
    pthread_mutex_lock(&partials->lock);
    void *partial = partials->others ? partials->others->data : NULL;
    partials->others = g_slist_delete_link(partials->others, partials->others);
    pthread_mutex_unlock(&partials->lock);
    if (!partial) {
        partial = g_malloc(partials->aggregation->collector->partial_size);
        aggregation_init_partial(partials->aggregation, partial);
    }
    return partial;
}

static void return_partial(Partials *partials, void *partial)
{
    if (partial == partials->result) {
        atomic_store_explicit(&partials->is_taken, false, memory_order_release);
        return;
    }
    LOCK_GUARD(&partials->lock);
    partials->others = g_slist_prepend(partials->others, partial);
}

static void collect(Partials *partials, SegmentSelection *selected)
{
    void *partial = take_partial(partials);
    QueryContext *context = selected->matcher.context;
    /* The resource tracker may have refused the memory that a new partial result starts with. */
    if (partial == partials->result || query_context_check(context))
        partials->aggregation->collector->collect(partial, selected);
    query_context_check_segment(context, selected->matcher.segment);
    return_partial(partials, partial);
}

static void collect_slice(SegmentSelection *slice, G_GNUC_UNUSED size_t number, void *partials)
{
    collect(partials, slice);
}

static uint64_t words_in_range(const Snapshot *snapshot, size_t first_part, TimeRange range)
{
    uint64_t words = 0;
    for (size_t part = first_part; part < snapshot->part_count; part++) {
        const Segment *segment = snapshot->parts[part].segment;
        words += segment_overlaps(segment, range) ? segment_info(segment)->words : 0;
    }
    return words;
}

/* A segment stays whole if the parts after it are enough to keep the other cores busy. So does one
 * that is only counted, which takes microseconds. */
static size_t count_slices(const Aggregation *aggregation, const SegmentSelection *selected)
{
    if (aggregation->mode == SELECT_NONE || aggregation->mode == SELECT_COUNTS)
        return 1;
    QueryContext *context = selected->matcher.context;
    size_t most = segment_selection_count_slices(selected, SLICE_WORDS_MIN);
    if (most == 1 || parallel_width(context) == 1)
        return 1;
    uint64_t own = segment_info(selected->matcher.segment)->words;
    uint64_t rest =
        words_in_range(aggregation->snapshot, selected->part, aggregation->selection->range);
    size_t share = (size_t)SLICES_PER_CORE * parallel_width(context) * own / MAX(rest, 1);
    return CLAMP(share, 1, most);
}

static void collect_part(Worker *worker, size_t part, void *data)
{
    Partials *partials = data;
    SegmentSelection selected;
    if (!aggregation_select_part(partials->aggregation, worker->context, part, &selected))
        return;
    size_t slices = count_slices(partials->aggregation, &selected);
    if (slices == 1)
        collect(partials, &selected);
    else
        segment_selection_visit_slices(&selected, slices, collect_slice, partials);
}

void aggregation_collect_all(const Aggregation *aggregation, QueryContext *context, void *partial)
{
    Partials partials = {aggregation, partial, .lock = PTHREAD_MUTEX_INITIALIZER};
    parallel_run(context, &(ParallelLoop){aggregation->snapshot->part_count, collect_part,
                                          .data = &partials});
    for (const GSList *other = partials.others; other; other = other->next) {
        if (!context->failure)
            aggregation->collector->merge(partial, other->data, context);
        aggregation_clear_partial(aggregation, other->data);
    }
    g_slist_free_full(partials.others, g_free);
}
