#include "index/query/search.h"

#include "index/query/match/fields.h"
#include "index/query/match/time_order.h"
#include "index/query/search/relevance.h"
#include "index/query/search/snippet.h"

/* Once a search has scored this many hits one by one, it scores ahead, as many again each time. */
enum {
    TONES_AHEAD_MIN = 64,
    TONES_AHEAD_MAX = 2048,
};

typedef struct {
    const SearchOptions *options;
    SearchVisitor visit;
    void *data;
    uint64_t passed; /* the hits so far, including those before the offset */
    double score;    /* of the hit that is about to be delivered */
    Snippet snippet;
    GHashTable
        *scored_ahead; /* from a part's index to how many of its next hits have been scored */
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
    uint64_t delivered = search->passed - 1 - options->offset;
    if (delivered < TONES_AHEAD_MIN || options->order == SEARCH_RELEVANCE)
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

static void add_tone(Search *search, SegmentSelection *selected, SearchHit *hit)
{
    score_ahead(search, selected, hit->story);
    StoryScore score = segment_selection_score(selected, hit->story);
    hit->tone = score.tone;
    if (search->options->sentence && score.tone != TONE_UNKNOWN)
        hit->sentence = snippet_sentence(
            &search->snippet, segment_selection_read(selected, hit->story), score.sentence);
}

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
                     .tone = TONE_UNKNOWN,
                     .sentence = slice_of(""),
                     .snippet = slice_of("")};
    if (options->tone)
        add_tone(search, selected, &hit);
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
    g_clear_pointer(&search.scored_ahead, g_hash_table_unref);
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
