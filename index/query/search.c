#include "index/query/search.h"

#include "index/query/match/fields.h"
#include "index/query/match/time_order.h"
#include "index/query/search/relevance.h"
#include "index/query/search/snippet.h"

typedef struct {
    const SearchOptions *options;
    SearchVisitor visit;
    void *data;
    uint64_t passed; /* the hits so far, including those before the offset */
    double score;    /* of the hit that is about to be delivered */
    Snippet snippet;
} Search;

static bool deliver(SegmentSelection *selected, uint32_t story, int64_t time, void *data)
{
    Search *search = data;
    const SearchOptions *options = search->options;
    if (search->passed++ < options->offset)
        return true;
    Matcher *matcher = &selected->matcher;
    SearchHit hit = {.segment = matcher->segment,
                     .story = story,
                     .time = time,
                     .score = search->score,
                     .tone = options->tone ? segment_selection_tone(selected, story) : TONE_UNKNOWN,
                     .snippet = slice_of("")};
    if (options->snippets)
        snippet_make(&search->snippet, segment_selection_read(selected, story), &hit);
    if (!query_context_check_segment(matcher->context, hit.segment))
        return false;
    bool more = search->visit(&hit, search->data);
    return query_context_check_segment(matcher->context, hit.segment) && more &&
           search->passed - options->offset != options->limit;
}

static void deliver_ranked(Search *search, QueryContext *context, const Snapshot *snapshot,
                           const Selection *selection)
{
    const SearchOptions *options = search->options;
    uint64_t wanted = 0;
    if (options->limit == 0 || !g_uint64_checked_add(&wanted, options->offset, options->limit))
        wanted = 0;
    g_autoptr(GArray) ranked = relevance_rank(context, snapshot, selection, wanted);
    if (!ranked)
        return;

    /* The hits are already known, so a part needs only a matcher, for snippets and tone. */
    g_autofree SegmentSelection *parts = g_new0(SegmentSelection, snapshot->part_count);
    arena_reset(&context->segment_arena);
    for (guint i = 0; i < ranked->len && query_context_spend(context, WORK_STEP); i++) {
        const RankedHit *hit = &g_array_index(ranked, RankedHit, i);
        SegmentSelection *part = &parts[hit->part];
        if (!part->matcher.segment)
            matcher_init(&part->matcher, context, &context->segment_arena, selection->query,
                         snapshot->parts[hit->part].segment);
        search->score = hit->score;
        if (!deliver(part, hit->story, hit->time, search))
            break;
    }
}

bool search_run(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                const SearchOptions *options, SearchVisitor visit, void *data, GError **error)
{
    Search search = {.options = options, .visit = visit, .data = data};
    if (options->order == SEARCH_RELEVANCE)
        deliver_ranked(&search, context, snapshot, selection);
    else
        time_order_visit(context, snapshot, selection, options->order == SEARCH_NEWEST, deliver,
                         &search);
    snippet_clear(&search.snippet);
    return query_context_finish(context, error);
}

bool selection_check_fields(const Selection *selection, const Snapshot *snapshot, GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    field_check_query(context, snapshot, selection->query->root);
    if (selection->where)
        field_check_query(context, snapshot, selection->where->root);
    return query_context_finish(context, error);
}
