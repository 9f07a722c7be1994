#include "index/query/match/time_order.h"
#include "index/query/search/relevance.h"
#include "index/query/search/snippet.h"

typedef struct {
    const SearchOptions *options;
    SearchVisitor visit;
    void *context;
    uint64_t passed; /* hits so far, with those before the offset */
    double score;    /* of the next */
    Snippet snippet;
} Search;

static bool deliver(Selected *selected, uint32_t story, int64_t time, void *context)
{
    Search *search = context;
    const SearchOptions *options = search->options;
    if (search->passed++ < options->offset)
        return true;
    Matcher *matcher = &selected->matcher;
    SearchHit hit = {.segment = matcher->segment,
                     .story = story,
                     .time = time,
                     .score = search->score,
                     .tone = options->tone ? selected_tone(selected, story) : TONE_UNKNOWN,
                     .snippet = slice_of("")};
    if (options->snippets)
        snippet_make(&search->snippet, selected_read(selected, story), &hit);
    if (!query_context_vouch(matcher->query_context, hit.segment))
        return false;
    bool more = search->visit(&hit, search->context);
    return query_context_vouch(matcher->query_context, hit.segment) && more &&
           search->passed - options->offset != options->limit;
}

static void deliver_ranked(Search *search, QueryContext *query_context, const Snapshot *snapshot,
                           const Selection *selection)
{
    const SearchOptions *options = search->options;
    uint64_t wanted = 0;
    if (options->limit == 0 || !g_uint64_checked_add(&wanted, options->offset, options->limit))
        wanted = 0;
    g_autoptr(GArray) ranked = relevance_rank(query_context, snapshot, selection, wanted);

    /* The hits are known, so a part needs only its matcher, for snippets and tone. */
    g_autofree Selected *parts = g_new0(Selected, snapshot->part_count);
    arena_reset(&query_context->segment);
    for (guint i = 0; i < ranked->len && query_context_spend(query_context, WORK_STEP); i++) {
        const Ranked *hit = &g_array_index(ranked, Ranked, i);
        Selected *part = &parts[hit->part];
        if (!part->matcher.segment)
            matcher_init(&part->matcher, query_context, &query_context->segment, selection->query,
                         snapshot->parts[hit->part].segment);
        search->score = hit->score;
        if (!deliver(part, hit->story, hit->time, search))
            break;
    }
}

bool search_run(QueryContext *query_context, const Snapshot *snapshot, const Selection *selection,
                const SearchOptions *options, SearchVisitor visit, void *context, GError **error)
{
    Search search = {.options = options, .visit = visit, .context = context};
    if (options->order == SEARCH_RELEVANCE)
        deliver_ranked(&search, query_context, snapshot, selection);
    else
        timeline_visit(query_context, snapshot, selection, options->order == SEARCH_NEWEST, deliver,
                       &search);
    snippet_clear(&search.snippet);
    return query_context_finish(query_context, error);
}
