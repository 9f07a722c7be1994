#include "index/query/search/relevance.h"

#include "index/query/match/text/story_match.h"

#include <math.h>

/* BM25's usual constants: k1, which says how soon repeats stop adding to a score, and b, which says
 * how much a story's length counts against it. */
#define BM25_SATURATION 1.2
#define BM25_LENGTH_WEIGHT 0.75
#define BM25_SMOOTHING 0.5

/* This many hits may gather, beyond twice those wanted, before the worst are dropped. */
enum {
    SURPLUS = 4096
};

typedef struct {
    const Bm25Statistics *statistics;
    uint64_t wanted;
    GArray *ranked; /* of RankedHit; NULL in the parameters from which partial results start */
    Reservation reservation; /* never cleared, because the hits outlive the partial result */
} Ranking;

static bool count_match(G_GNUC_UNUSED Span match, void *count)
{
    ++*(size_t *)count;
    return true;
}

static void score_term(const Bm25Statistics *statistics, SegmentSelection *selected,
                       const Bm25Term *term, double *scores)
{
    Matcher *matcher = &selected->matcher;
    double holding = MIN((double)term->stories, statistics->stories);
    double inverse_frequency =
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
        scores[story] +=
            inverse_frequency * (double)count * (BM25_SATURATION + 1) / ((double)count + damping);
    }
    scratch->top = mark;
}

int ranked_hit_compare(gconstpointer a, gconstpointer b)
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
    g_array_sort(ranked, ranked_hit_compare);
    if (wanted > 0 && ranked->len > wanted)
        g_array_set_size(ranked, (guint)wanted);
}

static void init(void *partial, const void *parameters)
{
    Ranking *ranking = partial;
    *ranking = *(const Ranking *)parameters;
    ranking->ranked = g_array_new(false, false, sizeof(RankedHit));
}

static void collect(void *partial, SegmentSelection *selected)
{
    if (selected->hits.bound == 0)
        return;
    Ranking *ranking = partial;
    const Bm25Statistics *statistics = ranking->statistics;
    GArray *ranked = ranking->ranked;
    uint64_t wanted = ranking->wanted;
    Matcher *matcher = &selected->matcher;
    double *scores = ARENA_ZEROS(matcher->arena, double, matcher->stories);
    for (guint i = 0; i < statistics->terms->len; i++)
        score_term(statistics, selected, &g_array_index(statistics->terms, Bm25Term, i), scores);
    double least = 0;
    FOR_EACH_STORY (selected, selected->hits, story) {
        if (scores[story] < least)
            continue;
        RankedHit hit = {scores[story], segment_time(matcher->segment, story), selected->part,
                         story};
        /* Sorting takes a second copy of the hits. */
        if (!query_context_reserve(matcher->context, &ranking->reservation,
                                   2 * sizeof hit * (ranked->len + 1)))
            return;
        g_array_append_val(ranked, hit);
        if (wanted > 0 && ranked->len > SURPLUS && (ranked->len - SURPLUS) / 2 > wanted) {
            keep_best(ranked, wanted);
            least = g_array_index(ranked, RankedHit, ranked->len - 1).score;
        }
    }
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    const Ranking *ranking = partial;
    const GArray *added = ((Ranking *)other)->ranked;
    g_array_append_vals(ranking->ranked, added->data, added->len);
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    Ranking *ranking = partial;
    keep_best(ranking->ranked, ranking->wanted);
    *(GArray **)answer = g_steal_pointer(&ranking->ranked);
}

static void clear(void *partial)
{
    g_clear_pointer(&((Ranking *)partial)->ranked, g_array_unref);
}

static const Collector ranking_collector = {sizeof(Ranking), init, collect, merge, finish, clear};

GArray *relevance_rank(QueryContext *context, const Snapshot *snapshot, const Selection *selection,
                       const Bm25Statistics *statistics, uint64_t wanted)
{
    Ranking parameters = {.statistics = statistics, .wanted = wanted};
    Aggregation ranking = {&ranking_collector, &parameters, snapshot, selection, SELECT_LISTING};
    GArray *ranked = NULL;
    aggregation_run(&ranking, context, (void *)&ranked);
    return ranked;
}
