#include "index/query/tally.h"

#include "index/query/aggregate/count_collector.h"

bool tally_snapshot(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                    bool tone, Tally *tally, GError **error)
{
    *tally = (Tally){0};
    selection_check_tone(context, selection, tone);
    Aggregation counting = {&count_collector, &tone, snapshot, selection,
                            tone ? SELECT_TOTALS : SELECT_COUNTS};
    aggregation_run(&counting, context, tally);
    return query_context_finish(context, error);
}

bool tally_stories(QueryContext *context, const Segment *segment, const uint64_t *among,
                   const Selection *selection, Buffer *matches, GError **error)
{
    SegmentSelection selected;
    SegmentRequest request = {.segment = segment, .among = among, .mode = SELECT_HITS};
    if (segment_selection_open(&selected, context, &context->segment_arena, &request, selection) &&
        selected.hits.bound > 0) {
        const int8_t *tones = segment_selection_tones(&selected);
        FOR_EACH_STORY (&selected, selected.hits, story) {
            StoryMatch match = {story, segment_selection_weight(&selected, story), tones[story]};
            BUFFER_PUSH(matches, StoryMatch, match);
        }
        query_context_check_segment(context, segment);
    }
    return query_context_finish(context, error);
}
