#include "index/query/aggregate/collector.h"

#include "index/query/aggregate/parallel.h"
#include "index/query/match/time_order.h"
#include "index/query/remote/fan_out.h"

void aggregation_init_partial(const Aggregation *aggregation, void *partial)
{
    memset(partial, 0, aggregation->collector->partial_size);
    if (aggregation->collector->init)
        aggregation->collector->init(partial, aggregation->parameters);
}

void aggregation_clear_partial(const Aggregation *aggregation, void *partial)
{
    if (aggregation->collector->clear)
        aggregation->collector->clear(partial);
}

bool aggregation_select_part(const Aggregation *aggregation, QueryContext *context, size_t part,
                             SegmentSelection *selected)
{
    const Snapshot *snapshot = aggregation->snapshot;
    SegmentRequest request = segment_request_of(snapshot, part, aggregation->mode);
    return (snapshot->parts[part].live > 0 || aggregation->mode == SELECT_NONE) &&
           segment_selection_open(selected, context, &context->segment_arena, &request,
                                  aggregation->selection);
}

void aggregation_collect_part(const Aggregation *aggregation, QueryContext *context, void *partial,
                              size_t part)
{
    SegmentSelection selected;
    if (aggregation_select_part(aggregation, context, part, &selected)) {
        aggregation->collector->collect(partial, &selected);
        query_context_check_segment(context, selected.matcher.segment);
    }
}

bool aggregation_run(const Aggregation *aggregation, QueryContext *context, void *answer)
{
    if (context->failure)
        return false;
    void *partial = g_alloca(aggregation->collector->partial_size);
    aggregation_init_partial(aggregation, partial);
    /* The resource tracker may have refused the memory that the partial result starts with. */
    if (query_context_check(context) && context->executor)
        context->executor->collect_all(context->executor, aggregation, context, partial);
    else if (snapshot_shards(aggregation->snapshot))
        fan_out_collect(aggregation, context, partial);
    else
        aggregation_collect_all(aggregation, context, partial);
    if (!context->failure)
        aggregation->collector->finish(partial, answer, context);
    aggregation_clear_partial(aggregation, partial);
    return !context->failure;
}

typedef struct {
    const Aggregation *aggregation;
    QueryContext *context;
    int64_t length;
    void *answer;
    const bool *done;
    void *partial;
    int64_t start; /* of the interval of the last hit; TIME_NO_START before the first */
} IntervalRun;

static void finish_interval(const IntervalRun *run)
{
    if (run->start == TIME_NO_START || run->context->failure || *run->done)
        return;
    if (!run->context->executor) {
        run->aggregation->collector->finish(run->partial, run->answer, run->context);
        return;
    }
    Selection selection = *run->aggregation->selection;
    selection.range = (TimeRange){MAX(selection.range.from, run->start),
                                  MIN(selection.range.to, run->start + run->length)};
    Aggregation interval = *run->aggregation;
    interval.selection = &selection;
    aggregation_run(&interval, run->context, run->answer);
}

/* Without an executor, each hit is collected as it comes, so that the query is evaluated once in a
 * segment and not once for every interval. With one, the hits only say which intervals to run. */
static bool visit_hit(SegmentSelection *selected, uint32_t story, int64_t time, void *data)
{
    IntervalRun *run = data;
    int64_t start = calendar_floor(time, run->length);
    if (start != run->start)
        finish_interval(run);
    run->start = start;
    if (*run->done)
        return false;
    if (!run->context->executor) {
        StoryRange whole = selected->range;
        selected->range = (StoryRange){story, story + 1};
        run->aggregation->collector->collect(run->partial, selected);
        selected->range = whole;
    }
    return query_context_check_segment(run->context, selected->matcher.segment);
}

void aggregation_run_by_interval(const Aggregation *aggregation, QueryContext *context,
                                 void *partial, int64_t length, void *answer, const bool *done)
{
    IntervalRun run = {aggregation, context, length, answer, done, partial, TIME_NO_START};
    time_order_visit(context, aggregation->snapshot, aggregation->selection, false, visit_hit,
                     &run);
    finish_interval(&run);
}
