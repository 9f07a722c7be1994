#include "index/query/match/segment_selection.h"

static void add_whole(SegmentSelection *selected, void *sums)
{
    const uint32_t intervals[] = {selected->range.begin, selected->range.end};
    interval_sums_add(selected, (Intervals){intervals, 1, NULL}, *(const IntervalSums *)sums);
}

bool tally_snapshot(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                    bool tone, Tally *tally, GError **error)
{
    *tally = (Tally){0};
    IntervalSums sums = {&tally->hits, &tally->total, tone ? &tally->tone : NULL};
    selection_check_tone(context, selection, tone);
    selected_each(context, snapshot, selection, tone ? SELECT_TOTALS : SELECT_COUNTS, add_whole,
                  &sums);
    return query_context_finish(context, error);
}

static void append_hours(SegmentSelection *selected, Buffer *out)
{
    SegmentHours hours = segment_hours(selected->matcher.segment);
    Buckets buckets = {.count = hours.count, .first = hours.start, .step = HOUR_MS};
    Arena *arena = selected->matcher.arena;
    IntervalSums sums = {ARENA_ZEROS(arena, int64_t, hours.count),
                         ARENA_ZEROS(arena, int64_t, hours.count),
                         ARENA_ZEROS(arena, ToneSum, hours.count)};
    interval_sums_add_buckets(selected, &buckets, sums);
    for (size_t i = 0; i < hours.count; i++) {
        Tally tally = {sums.hits[i], sums.total[i], sums.tone[i]};
        if (tally.hits > 0 || tally.total > 0)
            BUFFER_PUSH(out, HourTally, (HourTally){buckets_start(&buckets, i), tally});
    }
}

bool tally_hours(QueryContext *context, const Segment *segment, const uint64_t *among,
                 const Selection *selection, Buffer *hours, GError **error)
{
    SegmentSelection selected;
    SegmentRequest request = {.segment = segment, .among = among, .mode = SELECT_TOTALS};
    if (segment_selection_open(&selected, context, &context->segment_arena, request, selection)) {
        append_hours(&selected, hours);
        query_context_check_segment(context, segment);
    }
    return query_context_finish(context, error);
}

bool tally_stories(QueryContext *context, const Segment *segment, const uint64_t *among,
                   const Selection *selection, Buffer *matches, GError **error)
{
    SegmentSelection selected;
    SegmentRequest request = {.segment = segment, .among = among, .mode = SELECT_HITS};
    if (segment_selection_open(&selected, context, &context->segment_arena, request, selection) &&
        selected.hits.bound > 0) {
        FOR_EACH_STORY (&selected, selected.hits, story) {
            StoryMatch match = {story, segment_selection_weight(&selected, story),
                                segment_selection_tone(&selected, story)};
            BUFFER_PUSH(matches, StoryMatch, match);
        }
        query_context_check_segment(context, segment);
    }
    return query_context_finish(context, error);
}
