#include "index/query/search/relevance.h"

#include "index/query/match/text/story_match.h"

#include <math.h>

/* The usual constants: how soon repeats stop adding, and how much length counts against a story. */
#define BM25_SATURATION 1.2
#define BM25_LENGTH_WEIGHT 0.75
#define BM25_SMOOTHING 0.5

/* Candidates that may pile up beyond those wanted before the worst are dropped. */
enum {
    SURPLUS = 4096
};

typedef struct {
    const QueryNode *phrase;
    int64_t stories;
} Term;

typedef struct {
    GArray *terms;
    double stories;
    double words;
} Statistics;

static void find_terms(const QueryNode *node, GArray *terms)
{
    if (node->kind == NODE_PHRASE)
        g_array_append_vals(terms, &(Term){node, 0}, 1);
    for (size_t i = 0; node->has_words && i < node->child_count; i++)
        find_terms(node->children[i], terms);
}

static void measure_part(Statistics *statistics, QueryContext *context, const SnapshotPart *part,
                         const Query *query)
{
    SegmentSelection all = {.range = {0, segment_info(part->segment)->stories}};
    arena_reset(&context->segment_arena);
    matcher_init(&all.matcher, context, &context->segment_arena, query, part->segment);
    const SegmentInfo *info = segment_info(all.matcher.segment);
    statistics->stories += part->live;
    statistics->words += (double)info->words;
    StorySet hidden = {part->hidden, info->stories - part->live};
    FOR_EACH_STORY (&all, hidden, story) {
        statistics->words -= story_words(all.matcher.segment, story);
    }
    const uint64_t *live = part->hidden ? boolean_not(&all.matcher, part->hidden) : NULL;
    ArenaMark mark = context->scratch.top;
    for (guint i = 0; i < statistics->terms->len; i++) {
        Term *term = &g_array_index(statistics->terms, Term, i);
        const uint32_t intervals[] = {0, info->stories};
        all.hits = boolean_matches(&all.matcher, term->phrase, live, all.range, &context->scratch);
        interval_sums_add(&all, (Intervals){intervals, 1, NULL},
                          (IntervalSums){.hits = &term->stories});
        context->scratch.top = mark;
    }
    query_context_check_segment(context, part->segment);
}

static bool count_match(G_GNUC_UNUSED Span match, void *count)
{
    ++*(size_t *)count;
    return true;
}

static void score_term(const Statistics *statistics, SegmentSelection *selected, const Term *term,
                       double *scores)
{
    Matcher *matcher = &selected->matcher;
    double holding = MIN((double)term->stories, statistics->stories);
    double rarity =
        log1p((statistics->stories - holding + BM25_SMOOTHING) / (holding + BM25_SMOOTHING));
    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    StorySet holders =
        boolean_matches(matcher, term->phrase, selected->hits.bits, selected->range, scratch);
    FOR_EACH_STORY (selected, holders, story) {
        size_t count = 0;
        segment_selection_read(selected, story);
        spans_visit(matcher, term->phrase, matcher_text(matcher), count_match, &count);
        double length =
            story_words(matcher->segment, story) * statistics->stories / MAX(statistics->words, 1);
        double damping = BM25_SATURATION * (1 - BM25_LENGTH_WEIGHT + BM25_LENGTH_WEIGHT * length);
        scores[story] += rarity * (double)count * (BM25_SATURATION + 1) / ((double)count + damping);
    }
    scratch->top = mark;
}

static int compare_ranked(gconstpointer a, gconstpointer b)
{
    const RankedHit *left = a;
    const RankedHit *right = b;
    if (left->score != right->score)
        return left->score > right->score ? -1 : 1;
    if (left->time != right->time)
        return left->time > right->time ? -1 : 1;
    if (left->part != right->part)
        return left->part > right->part ? -1 : 1;
    return (left->story < right->story) - (left->story > right->story);
}

static void keep_best(GArray *ranked, uint64_t wanted)
{
    g_array_sort(ranked, compare_ranked);
    if (wanted > 0 && ranked->len > wanted)
        g_array_set_size(ranked, (guint)wanted);
}

static void rank_part(const Statistics *statistics, SegmentSelection *selected, uint32_t part,
                      uint64_t wanted, GArray *ranked)
{
    Matcher *matcher = &selected->matcher;
    double *scores = ARENA_ZEROS(matcher->arena, double, matcher->stories);
    for (guint i = 0; i < statistics->terms->len; i++)
        score_term(statistics, selected, &g_array_index(statistics->terms, Term, i), scores);
    double least = 0;
    FOR_EACH_STORY (selected, selected->hits, story) {
        if (scores[story] < least)
            continue;
        RankedHit hit = {scores[story], segment_time(matcher->segment, story), part, story};
        g_array_append_val(ranked, hit);
        if (wanted > 0 && ranked->len > SURPLUS && (ranked->len - SURPLUS) / 2 > wanted) {
            keep_best(ranked, wanted);
            least = g_array_index(ranked, RankedHit, ranked->len - 1).score;
        }
    }
    query_context_check_segment(matcher->context, matcher->segment);
}

GArray *relevance_rank(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       uint64_t wanted)
{
    g_autoptr(GArray) terms = g_array_new(false, false, sizeof(Term));
    Statistics statistics = {.terms = terms};
    find_terms(selection->query->root, terms);
    for (size_t i = 0; i < snapshot->part_count && !context->failure; i++)
        measure_part(&statistics, context, &snapshot->parts[i], selection->query);

    GArray *ranked = g_array_new(false, false, sizeof(RankedHit));
    for (uint32_t i = 0; i < snapshot->part_count; i++) {
        SegmentSelection selected;
        const SnapshotPart *part = &snapshot->parts[i];
        SegmentRequest request = {
            .segment = part->segment, .hidden = part->hidden, .mode = SELECT_LISTING};
        if (segment_selection_open(&selected, context, &context->segment_arena, request,
                                   selection) &&
            selected.hits.bound > 0)
            rank_part(&statistics, &selected, i, wanted, ranked);
    }
    keep_best(ranked, wanted);
    return ranked;
}
