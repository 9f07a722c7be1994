#include "index/query/search/bm25_statistics.h"

#include "index/query/aggregate/interval_sums.h"

typedef struct {
    const Snapshot *snapshot;
    const Query *query;
} Parameters;

typedef struct {
    const Snapshot *snapshot;
    Bm25Statistics statistics;
} PartialStatistics;

static void find_terms(const QueryNode *node, GArray *terms)
{
    if (node->kind == NODE_PHRASE || node->kind == NODE_EXCEPT) {
        g_array_append_vals(terms, &(Bm25Term){node, 0}, 1);
        return;
    }
    for (size_t i = 0; node->has_words && i < node->child_count; i++)
        find_terms(node->children[i], terms);
}

Bm25Statistics bm25_statistics_new(const Query *query)
{
    Bm25Statistics statistics = {.terms = g_array_new(false, false, sizeof(Bm25Term))};
    find_terms(query->root, statistics.terms);
    return statistics;
}

static void init(void *partial, const void *parameters)
{
    PartialStatistics *own = partial;
    const Parameters *given = parameters;
    own->snapshot = given->snapshot;
    own->statistics = bm25_statistics_new(given->query);
}

static void collect(void *partial, SegmentSelection *all)
{
    PartialStatistics *own = partial;
    Bm25Statistics *statistics = &own->statistics;
    const SnapshotPart *part = &own->snapshot->parts[all->part];
    Matcher *matcher = &all->matcher;
    statistics->stories += part->live;
    statistics->words += (double)segment_info(matcher->segment)->words;
    StorySet hidden = {part->hidden, matcher->stories - part->live};
    FOR_EACH_STORY (all, hidden, story) {
        statistics->words -= story_words(matcher->segment, story);
    }
    const uint64_t *live = part->hidden ? boolean_not(matcher, part->hidden) : NULL;
    const uint32_t starts[] = {all->range.begin, all->range.end};
    Arena *scratch = &matcher->context->scratch;
    ArenaMark mark = scratch->top;
    for (guint i = 0; i < statistics->terms->len; i++) {
        Bm25Term *term = &g_array_index(statistics->terms, Bm25Term, i);
        all->hits = boolean_matches(matcher, term->phrase, live, all->range, scratch);
        interval_sums_add(all, (Intervals){.starts = starts, .count = 1},
                          (IntervalSums){.hits = &term->stories});
        scratch->top = mark;
    }
}

static void merge(void *partial, void *other, G_GNUC_UNUSED QueryContext *context)
{
    Bm25Statistics *statistics = &((PartialStatistics *)partial)->statistics;
    const Bm25Statistics *added = &((PartialStatistics *)other)->statistics;
    statistics->stories += added->stories;
    statistics->words += added->words;
    for (guint i = 0; i < statistics->terms->len; i++)
        g_array_index(statistics->terms, Bm25Term, i).stories +=
            g_array_index(added->terms, Bm25Term, i).stories;
}

static void finish(void *partial, void *answer, G_GNUC_UNUSED QueryContext *context)
{
    PartialStatistics *own = partial;
    *(Bm25Statistics *)answer = own->statistics;
    own->statistics.terms = NULL;
}

static void clear(void *partial)
{
    bm25_statistics_clear(&((PartialStatistics *)partial)->statistics);
}

static const Collector statistics_collector = {
    sizeof(PartialStatistics), init, collect, merge, finish, clear};

void bm25_statistics_gather(Bm25Statistics *statistics, QueryContext *context,
                            const Snapshot *snapshot, const Query *query)
{
    Selection everything = {query, NULL, TIME_RANGE_ALL};
    /* A segment that is known to be damaged must not fail a search of other times. */
    g_autofree SnapshotPart *parts = g_new(SnapshotPart, snapshot->part_count);
    Snapshot readable = {parts, 0};
    for (size_t i = 0; i < snapshot->part_count; i++)
        if (segment_is_intact(snapshot->parts[i].segment, NULL))
            parts[readable.part_count++] = snapshot->parts[i];
    Parameters parameters = {&readable, query};
    Aggregation gathering = {&statistics_collector, &parameters, &readable, &everything,
                             SELECT_NONE};
    aggregation_run(&gathering, context, statistics);
}

void bm25_statistics_clear(Bm25Statistics *statistics)
{
    g_clear_pointer(&statistics->terms, g_array_unref);
}

void bm25_statistics_write(const Bm25Statistics *statistics, Buffer *bytes)
{
    bytes_put_number(bytes, (int64_t)statistics->stories);
    bytes_put_number(bytes, (int64_t)statistics->words);
    for (guint i = 0; i < statistics->terms->len; i++)
        bytes_put_number(bytes, g_array_index(statistics->terms, Bm25Term, i).stories);
}

void bm25_statistics_add(Bm25Statistics *statistics, ByteReader *bytes)
{
    statistics->stories += (double)bytes_take_sum(bytes);
    statistics->words += (double)bytes_take_sum(bytes);
    for (guint i = 0; i < statistics->terms->len; i++)
        g_array_index(statistics->terms, Bm25Term, i).stories += bytes_take_sum(bytes);
}
