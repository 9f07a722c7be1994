#include "index/query/match/segment_selection.h"

static void add_whole(Selected *selected, void *sums)
{
    const uint32_t cuts[] = {selected->range.begin, selected->range.end};
    selected_add_up(selected, (Cuts){cuts, 1, NULL}, *(const Sums *)sums);
}

bool tally_snapshot(QueryContext *query_context, const Snapshot *snapshot,
                    const Selection *selection, bool tone, Tally *tally, GError **error)
{
    *tally = (Tally){0};
    Sums sums = {&tally->hits, &tally->total, tone ? &tally->tone : NULL};
    selection_check_tone(query_context, selection, tone);
    selected_each(query_context, snapshot, selection, tone ? NEED_TOTALS : NEED_COUNTS, add_whole,
                  &sums);
    return query_context_finish(query_context, error);
}

static void append_hours(Selected *selected, Buffer *out)
{
    SegmentHours hours = segment_hours(selected->matcher.segment);
    Buckets buckets = {.count = hours.count, .first = hours.start, .step = HOUR_MS};
    Arena *arena = selected->matcher.arena;
    Sums sums = {ARENA_ZEROS(arena, int64_t, hours.count), ARENA_ZEROS(arena, int64_t, hours.count),
                 ARENA_ZEROS(arena, ToneSum, hours.count)};
    selected_add_buckets(selected, &buckets, sums);
    for (size_t i = 0; i < hours.count; i++) {
        Tally tally = {sums.hits[i], sums.total[i], sums.tone[i]};
        if (tally.hits > 0 || tally.total > 0)
            BUFFER_PUSH(out, HourTally, (HourTally){buckets_start(&buckets, i), tally});
    }
}

bool tally_hours(QueryContext *query_context, const Segment *segment, const uint64_t *among,
                 const Selection *selection, Buffer *hours, GError **error)
{
    Selected selected;
    Scope scope = {.segment = segment, .among = among, .need = NEED_TOTALS};
    if (selected_open(&selected, query_context, &query_context->segment, scope, selection)) {
        append_hours(&selected, hours);
        query_context_vouch(query_context, segment);
    }
    return query_context_finish(query_context, error);
}

bool tally_stories(QueryContext *query_context, const Segment *segment, const uint64_t *among,
                   const Selection *selection, Buffer *matches, GError **error)
{
    Selected selected;
    Scope scope = {.segment = segment, .among = among, .need = NEED_HITS};
    if (selected_open(&selected, query_context, &query_context->segment, scope, selection) &&
        selected.hits.bound > 0) {
        SELECTED_FOR_EACH (&selected, selected.hits, story) {
            StoryMatch match = {story, selected_weight(&selected, story),
                                selected_tone(&selected, story)};
            BUFFER_PUSH(matches, StoryMatch, match);
        }
        query_context_vouch(query_context, segment);
    }
    return query_context_finish(query_context, error);
}
