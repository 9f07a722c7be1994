#include "index/query/search.h"

#include "index/query/limits.h"
#include "index/query/match/fields.h"
#include "index/query/match/time_order.h"
#include "index/query/remote/shard_search.h"
#include "index/query/search/hit_batches.h"
#include "index/query/search/relevance.h"

enum {
    /* Once a search has scored this many hits one by one, it scores ahead, as many again each time.
     */
    TONES_AHEAD_MIN = 64,
    TONES_AHEAD_MAX = 2048,
    /* A page is seldom longer than this, and is rendered without the cost of drafts. */
    UNBATCHED_HITS = 200,
};

typedef struct {
    const SearchOptions *options;
    const SearchRenderer *renderer;
    bool looks_past_limit;
    bool is_listed;  /* the hits come from a ranked list, not in each segment's order */
    uint64_t passed; /* the hits so far, including those before the offset */
    SearchOutcome outcome;
    HitReader reader;
    HitBatches batches;
    GHashTable *scored_ahead; /* from a part's index to how many of its next hits are scored */
} Search;

static bool step_to_next_hit(const SegmentSelection *selected, bool backwards, uint32_t *story)
{
    if (backwards)
        return set_bits_last(selected->hits.bits, (StoryRange){selected->range.begin, *story},
                             story);
    *story = segment_selection_next(selected, selected->hits, *story + 1);
    return *story < selected->range.end;
}

/* Scores the segment's next hits together, so that all cores take part and the cache has them when
 * their turn comes. */
static void score_ahead(Search *search, SegmentSelection *selected, uint32_t story)
{
    const SearchOptions *options = search->options;
    uint64_t delivered = search->outcome.hits - 1;
    if (delivered < TONES_AHEAD_MIN || search->is_listed)
        return;
    if (!search->scored_ahead)
        search->scored_ahead = g_hash_table_new(NULL, NULL);
    void *part = GUINT_TO_POINTER(selected->part);
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(search->scored_ahead, part));
    if (count == 0) {
        uint64_t wanted = MIN(delivered, options->limit ? options->limit - delivered : UINT64_MAX);
        uint32_t stories[TONES_AHEAD_MAX];
        int8_t tones[TONES_AHEAD_MAX];
        do
            stories[count++] = story;
        while (count < MIN(wanted, TONES_AHEAD_MAX) &&
               step_to_next_hit(selected, options->order == SEARCH_NEWEST, &story));
        segment_selection_list_tones(selected, stories, count, tones);
    }
    g_hash_table_insert(search->scored_ahead, part, GSIZE_TO_POINTER(count - 1));
}

static bool deliver(Search *search, SegmentSelection *selected, RankedHit hit)
{
    const SearchOptions *options = search->options;
    const SearchRenderer *renderer = search->renderer;
    if (search->passed++ < options->offset)
        return true;
    if (options->limit > 0 && search->outcome.hits == options->limit) {
        search->outcome.has_more = true;
        return false;
    }
    if (++search->outcome.hits > UNBATCHED_HITS && renderer->new_draft)
        return hit_batches_add(&search->batches, hit);
    if (options->tone)
        score_ahead(search, selected, hit.story);
    return hit_reader_deliver(&search->reader, selected, hit, renderer->visit, renderer->data) &&
           (search->looks_past_limit || search->outcome.hits != options->limit);
}

static bool deliver_in_time_order(SegmentSelection *selected, uint32_t story, int64_t time,
                                  void *search)
{
    return deliver(search, selected, (RankedHit){0, time, selected->part, story});
}

static void deliver_listed(Search *search, const GArray *hits)
{
    search->is_listed = true;
    for (guint i = 0; i < hits->len && query_context_spend(search->reader.context, WORK_STEP);
         i++) {
        RankedHit hit = g_array_index(hits, RankedHit, i);
        if (!deliver(search, hit_reader_part(&search->reader, hit.part), hit))
            break;
    }
}

static void deliver_ranked(Search *search, const Selection *selection)
{
    const SearchOptions *options = search->options;
    HitReader *reader = &search->reader;
    uint64_t wanted = 0;
    if (options->limit == 0 ||
        !g_uint64_checked_add(&wanted, options->offset, options->limit + search->looks_past_limit))
        wanted = 0;
    g_auto(Bm25Statistics) statistics = {0};
    bm25_statistics_gather(&statistics, reader->context, reader->snapshot, selection->query);
    g_autoptr(GArray) ranked =
        relevance_rank(reader->context, reader->snapshot, selection, &statistics, wanted);
    if (ranked)
        deliver_listed(search, ranked);
}

/* The page's excerpts take the place of the snapshot. */
static void deliver_from_shards(Search *search, const Selection *selection, ShardPage *page)
{
    HitReader *reader = &search->reader;
    if (!shard_search_page(reader->context, snapshot_shards(reader->snapshot), selection,
                           search->options, page))
        return;
    reader->snapshot = &page->excerpts;
    search->passed = search->options->offset;
    search->outcome.has_more = page->has_more;
    deliver_listed(search, page->hits);
}

bool search_render(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                   const SearchOptions *options, const SearchRenderer *renderer,
                   SearchOutcome *outcome, GError **error)
{
    Search search = {.options = options,
                     .renderer = renderer,
                     .looks_past_limit = outcome != NULL,
                     .reader = {context, snapshot, selection->query, .options = options},
                     .batches = {&search.reader, .renderer = renderer}};
    g_auto(ShardPage) page = {0};
    if (snapshot_shards(snapshot))
        deliver_from_shards(&search, selection, &page);
    else if (options->order == SEARCH_RELEVANCE)
        deliver_ranked(&search, selection);
    else
        time_order_visit(context, snapshot, selection, options->order == SEARCH_NEWEST,
                         deliver_in_time_order, &search);
    if (search.batches.hits.length > 0)
        hit_batches_flush(&search.batches);
    hit_batches_clear(&search.batches);
    hit_reader_clear(&search.reader);
    g_clear_pointer(&search.scored_ahead, g_hash_table_unref);
    if (outcome)
        *outcome = search.outcome;
    return query_context_finish(context, error);
}

bool search_suits_shards(const SearchOptions *options)
{
    return options->limit > 0 && options->limit <= LIMIT_SHARD_PAGE_HITS &&
           options->offset <= LIMIT_SHARD_PAGE_OFFSET;
}

bool search_run(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                const SearchOptions *options, SearchVisitor visit, void *data, GError **error)
{
    return search_render(context, snapshot, selection, options,
                         &(SearchRenderer){visit, .data = data}, NULL, error);
}

bool selection_check_fields(const Selection *selection, const Snapshot *snapshot, GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    field_check_query(context, snapshot, selection->query->root);
    if (selection->where)
        field_check_query(context, snapshot, selection->where->root);
    return query_context_finish(context, error);
}
