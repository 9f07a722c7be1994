/* Every aggregate gives the same answer when its segments are shared out at random among partial
 * results, which are filled on threads of their own and merged in a random order, and when they
 * are collected in slices. Whatever memory it is refused, it gives that same answer or fails. */
#include "base/threads.h"
#include "index/query/aggregate/collector.h"
#include "index/query/explain.h"
#include "index/query/joint_tone.h"
#include "index/query/ngrams.h"
#include "index/query/series.h"
#include "index/query/storylines.h"
#include "index/query/terms.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

#include <inttypes.h>

enum {
    STORY_COUNT = 400,
    STORIES_PER_SEGMENT = 35,
    DAYS = 4,
    PARTIALS_MAX = 5,
    TRIALS = 8,
    THREADS_MAX = 16,
};

/* The share of the work of one partial result. */
typedef struct {
    const Aggregation *aggregation;
    GArray *parts; /* of size_t, in the order in which they are collected */
    void *partial;
    GError *error;
} Worker;

typedef struct {
    Executor executor;
    GRand *random;
    size_t merges;
} RandomExecutor;

static void *work(void *data)
{
    Worker *worker = data;
    g_autoptr(QueryContext) context = query_context_new();
    for (guint i = 0; i < worker->parts->len; i++)
        aggregation_collect_part(worker->aggregation, context, worker->partial,
                                 g_array_index(worker->parts, size_t, i));
    query_context_finish(context, &worker->error);
    return NULL;
}

static guint below(GRand *random, size_t count)
{
    return (guint)g_rand_int_range(random, 0, (int)count);
}

/* Merges two at a time, until only the first worker's partial result is left. */
static void merge_at_random(RandomExecutor *executor, Worker *workers, size_t count,
                            QueryContext *context)
{
    const Aggregation *aggregation = workers->aggregation;
    for (; count > 1; count--, executor->merges++) {
        size_t from = 1 + below(executor->random, count - 1);
        size_t to = (from + 1 + below(executor->random, count - 1)) % count;
        aggregation->collector->merge(workers[to].partial, workers[from].partial, context);
        aggregation_clear_partial(aggregation, workers[from].partial);
        g_free(workers[from].partial);
        workers[from] = workers[count - 1];
    }
}

static void collect_at_random(Executor *base, const Aggregation *aggregation, QueryContext *context,
                              void *partial)
{
    RandomExecutor *executor = (RandomExecutor *)base;
    size_t count = 1 + below(executor->random, PARTIALS_MAX);
    Worker workers[PARTIALS_MAX];
    for (size_t i = 0; i < count; i++) {
        workers[i] =
            (Worker){aggregation, g_array_new(false, false, sizeof(size_t)), partial, NULL};
        if (i > 0) {
            workers[i].partial = g_malloc(aggregation->collector->partial_size);
            aggregation_init_partial(aggregation, workers[i].partial);
        }
    }
    for (size_t part = 0; part < aggregation->snapshot->part_count; part++) {
        GArray *parts = workers[below(executor->random, count)].parts;
        guint place = below(executor->random, parts->len + 1);
        g_array_insert_val(parts, place, part);
    }
    pthread_t threads[PARTIALS_MAX];
    for (size_t i = 0; i < count; i++)
        threads[i] = thread_start("collector", work, &workers[i]);
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        assert_null(workers[i].error);
        g_array_unref(workers[i].parts);
    }
    merge_at_random(executor, workers, count, context);
}

#define ONE_OF(random, choices) (choices)[below(random, G_N_ELEMENTS(choices))]

/* Some sentences recur, and so are copies. The last day has words of its own, which trend. */
static char *draw_text(GRand *random, int day, guint sentences)
{
    static const char *const WORDS[] = {"oil",    "Oil",    "gas",   "rates", "rating", "soared",
                                        "crisis", "losses", "steel", "the",   "中国",   "市场"};
    static const char *const NEW_WORDS[] = {"ash cloud", "volcano", "ash", "flights"};
    static const char *const COPIES[] = {"Oil prices soared as ash fell",
                                         "The steel crisis hits gas rates",
                                         "Volcano grounds flights over gas fields"};
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < sentences; i++) {
        bool copied = below(random, 3) == 0;
        g_string_append(text, copied ? ONE_OF(random, COPIES) : "Markets");
        for (guint words = copied ? 0 : 1 + below(random, 5); words > 0; words--) {
            bool is_new = below(random, day == DAYS - 1 ? 3 : 40) == 0;
            g_string_append_printf(text, " %s",
                                   is_new ? ONE_OF(random, NEW_WORDS) : ONE_OF(random, WORDS));
        }
        g_string_append(text, ". ");
    }
    return g_string_free(text, false);
}

/* The segments overlap in time, share some times exactly, and spell their sources differently. */
static int make_snapshot(void **state)
{
    static const char *const SOURCES[] = {"Wire", "WIRE", "wire", "Post", "POST", "Herald", NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree Story *stories = g_new(Story, STORY_COUNT);
    for (size_t i = 0; i < STORY_COUNT; i++) {
        int day = (int)below(random, DAYS);
        stories[i] = (Story){.after = day * DAY_MS + below(random, 3) * HOUR_MS +
                                      below(random, 4) * 4 * MINUTE_MS,
                             .source = ONE_OF(random, SOURCES),
                             .flags = below(random, 20) ? 0 : RECORD_WITHDRAWN};
        stories[i].title = draw_text(random, day, 1);
        stories[i].body = draw_text(random, day, below(random, 4));
        g_ptr_array_add(texts, (char *)stories[i].title);
        g_ptr_array_add(texts, (char *)stories[i].body);
    }
    *state = stories_snapshot(stories, STORY_COUNT, STORIES_PER_SEGMENT);
    return 0;
}

static int free_snapshot(void **state)
{
    snapshot_unref(*state);
    return 0;
}

/* Runs an aggregate, and writes its whole answer as text. */
typedef void (*Describe)(QueryContext *context, const Snapshot *snapshot,
                         const Selection *selection, GString *out);

/* The work is cut as finely as it can be, for more threads than there may be cores. */
static void assert_same_on_threads(const Snapshot *snapshot, const Selection *selection,
                                   Describe describe, const char *expected)
{
    for (unsigned width = 2; width <= THREADS_MAX; width *= 2) {
        g_autoptr(QueryContext) context = query_context_new();
        context->width = width;
        context->divides_finely = context->wants_helpers = true;
        g_autoptr(GString) found = g_string_new(NULL);
        describe(context, snapshot, selection, found);
        assert_string_equal(found->str, expected);
    }
}

static void assert_same_in_any_grouping(const Snapshot *snapshot, Describe describe)
{
    g_autoptr(Query) query = query_of("oil OR rat* OR ash OR \"steel crisis\"", CORPUS_STORIES);
    g_autoptr(Query) where = query_of("-source:herald", CORPUS_STORIES);
    int64_t start = time_of(STORY_DEFAULT_TIME);
    const Selection selections[] = {
        {query, NULL, TIME_RANGE_ALL},
        {query,
         where,
         {start + (DAYS - 1) * DAY_MS - 22 * HOUR_MS + 2 * MINUTE_MS,
          start + (DAYS - 1) * DAY_MS + 2 * HOUR_MS + 5 * MINUTE_MS}},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    RandomExecutor executor = {{collect_at_random}, random, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        g_autoptr(QueryContext) context = query_context_new();
        g_autoptr(GString) expected = g_string_new(NULL);
        query_context_work_alone(context);
        describe(context, snapshot, &selections[i], expected);
        assert_true(expected->len > 0);
        context->executor = &executor.executor;
        for (int trial = 0; trial < TRIALS; trial++) {
            g_autoptr(GString) found = g_string_new(NULL);
            describe(context, snapshot, &selections[i], found);
            assert_string_equal(found->str, expected->str);
        }
        assert_same_on_threads(snapshot, &selections[i], describe, expected->str);
    }
    assert_true(executor.merges > 0);
}

static void append_tally(GString *out, int64_t hits, int64_t total, ToneSum tone)
{
    g_string_append_printf(
        out, "%" PRId64 "/%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", hits,
        total, tone.sum, tone.scored, tone.negative, tone.positive);
}

static void describe_count(QueryContext *context, const Snapshot *snapshot,
                           const Selection *selection, GString *out)
{
    for (int tone = false; tone <= true; tone++) {
        Tally tally;
        assert_true(tally_snapshot(context, snapshot, selection, tone, &tally, NULL));
        assert_true(tally.hits > 0);
        append_tally(out, tally.hits, tally.total, tally.tone);
    }
}

static const SeriesOptions ROLLING = {
    .by = {HOUR_MS, 0}, .tone = true, .rolling = {3 * HOUR_MS, 0}};

static void append_series(GString *out, const Series *series)
{
    g_string_append_printf(out, "%s:\n", series->value ? series->value : "all");
    for (size_t i = 0; i < series->buckets.count; i++)
        append_tally(out, series->hits[i], series->total[i], series->tone[i]);
}

static void describe_series(QueryContext *context, const Snapshot *snapshot,
                            const Selection *selection, GString *out)
{
    g_autoptr(Series) series = series_count(context, snapshot, selection, &ROLLING, NULL);
    append_series(out, series);
}

static void describe_split(QueryContext *context, const Snapshot *snapshot,
                           const Selection *selection, GString *out)
{
    size_t values = 0;
    g_autoptr(GPtrArray) all =
        series_split(context, snapshot, selection, &ROLLING, "source", 3, &values, NULL);
    for (guint i = 0; i < all->len; i++) {
        append_series(out, all->pdata[i]);
        g_string_append_printf(out, "of %zu\n", values);
    }
}

static void describe_distinct(QueryContext *context, const Snapshot *snapshot,
                              const Selection *selection, GString *out)
{
    SeriesOptions options = ROLLING;
    options.distinct = true;
    g_autoptr(Series) series = series_count(context, snapshot, selection, &options, NULL);
    append_series(out, series);
    g_autoptr(GPtrArray) all =
        series_split(context, snapshot, selection, &options, "source", 3, NULL, NULL);
    for (guint i = 0; i < all->len; i++)
        append_series(out, all->pdata[i]);
}

static void append_storylines(GString *out, GArray *storylines)
{
    for (guint i = 0; i < storylines->len; i++) {
        const Storyline *storyline = &g_array_index(storylines, Storyline, i);
        g_string_append_printf(out, "%s %s ", storyline->id, storyline->title);
        append_tally(out, (int64_t)storyline->stories, (int64_t)storyline->sources,
                     storyline->tone);
    }
    g_array_unref(storylines);
}

static void describe_storylines(QueryContext *context, const Snapshot *snapshot,
                                const Selection *selection, GString *out)
{
    StorylineOptions options = {.tone = true};
    append_storylines(out, storylines_find(context, snapshot, selection, &options, NULL));
}

static void append_terms(GString *out, GArray *counts)
{
    for (guint i = 0; i < counts->len; i++) {
        const TermCount *count = &g_array_index(counts, TermCount, i);
        g_string_append_printf(out, "%s %" PRId64 " %" PRId64 " %a %a\n", count->term, count->hits,
                               count->occurrences, count->expected, count->score);
    }
    g_array_unref(counts);
}

static void describe_top(QueryContext *context, const Snapshot *snapshot,
                         const Selection *selection, GString *out)
{
    append_terms(out, terms_top(context, snapshot, selection, &(TermsOptions){0}, NULL));
}

static void describe_trending(QueryContext *context, const Snapshot *snapshot,
                              const Selection *selection, GString *out)
{
    append_terms(out, terms_trending(context, snapshot, selection, &(TermsOptions){0}, NULL));
}

static bool append_row(const NgramRow *row, void *out)
{
    g_string_append_printf(out, "%" PRId64 " %.*s %.*s %u\n", row->time, (int)row->station.length,
                           row->station.data, (int)row->ngram.length, row->ngram.data, row->count);
    return true;
}

static void describe_ngrams(QueryContext *context, const Snapshot *snapshot,
                            const Selection *selection, GString *out)
{
    assert_true(ngrams_count(context, snapshot, selection, 2, append_row, out, NULL));
}

static bool append_hit(const SearchHit *hit, void *out)
{
    g_string_append_printf(out, "%p %u %a\n", (const void *)hit->segment, hit->story, hit->score);
    return true;
}

static void describe_relevance(QueryContext *context, const Snapshot *snapshot,
                               const Selection *selection, GString *out)
{
    SearchOptions options = {.order = SEARCH_RELEVANCE, .offset = 2, .limit = 60};
    assert_true(search_run(context, snapshot, selection, &options, append_hit, out, NULL));
}

static void *new_text(G_GNUC_UNUSED void *out)
{
    return g_string_new(NULL);
}

static bool send_text(void *draft, void *out)
{
    g_string_append(out, ((GString *)draft)->str);
    g_string_truncate(draft, 0);
    return true;
}

static void free_text(void *draft, G_GNUC_UNUSED void *out)
{
    g_string_free(draft, true);
}

static bool append_whole_hit(const SearchHit *hit, void *out)
{
    g_string_append_printf(out, "%d %.*s %.*s ", hit->tone, (int)hit->sentence.length,
                           hit->sentence.data, (int)hit->snippet.length, hit->snippet.data);
    return append_hit(hit, out);
}

/* A context that works alone takes no drafts, so the two ways are compared. */
static void describe_rendering(QueryContext *context, const Snapshot *snapshot,
                               const Selection *selection, GString *out)
{
    const SearchRenderer renderer = {append_whole_hit, out, context->width == 1 ? NULL : new_text,
                                     send_text, free_text};
    for (SearchOrder order = SEARCH_NEWEST; order <= SEARCH_RELEVANCE; order++) {
        SearchOptions options = {order, 3, 300, true, true, true};
        SearchOutcome outcome;
        assert_true(
            search_render(context, snapshot, selection, &options, &renderer, &outcome, NULL));
        assert_true(outcome.has_more || selection->where);
        g_string_append_printf(out, "%" PRIu64 " %d\n", outcome.hits, outcome.has_more);
    }
}

static void describe_expansions(QueryContext *context, const Snapshot *snapshot,
                                G_GNUC_UNUSED const Selection *selection, GString *out)
{
    g_autoptr(Query) query = query_of("*s*", CORPUS_STORIES);
    g_autoptr(GArray) parts = query_explain(context, snapshot, query, 10, NULL);
    const ExplainedPart *part = &g_array_index(parts, ExplainedPart, 0);
    for (char **word = part->words; *word; word++)
        g_string_append_printf(out, "%s of %" PRId64 "\n", *word, part->word_count);
}

static void describe_joint_tones(QueryContext *context, const Snapshot *snapshot,
                                 const Selection *selection, GString *out)
{
    g_autoptr(Query) steel = query_of("steel", CORPUS_STORIES);
    g_autoptr(Query) all = query_of("*", CORPUS_STORIES);
    ToneRequest requests[] = {{selection->query, .where = selection->where},
                              {steel, .where = NULL},
                              {all, .where = steel}};
    assert_true(joint_tone_sum(context, snapshot, selection->range, requests,
                               G_N_ELEMENTS(requests), NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        const Selection alone = {requests[i].query, requests[i].where, selection->range};
        Tally tally;
        assert_true(tally_snapshot(context, snapshot, &alone, true, &tally, NULL));
        assert_null(requests[i].failure);
        assert_memory_equal(&requests[i].tone, &tally.tone, sizeof tally.tone);
        append_tally(out, tally.hits, tally.total, tally.tone);
    }
}

static void tones_summed_together_are_those_of_each_query_alone(void **state)
{
    assert_same_in_any_grouping(*state, describe_joint_tones);
}

static void counts_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_count);
}

static void series_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_series);
}

static void splits_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_split);
}

static void distinct_titles_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_distinct);
}

static void storylines_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_storylines);
}

static void top_words_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_top);
}

static void trending_terms_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_trending);
}

static void ngrams_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_ngrams);
}

static void relevance_scores_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_relevance);
}

static void hits_are_rendered_in_order_by_any_threads(void **state)
{
    assert_same_in_any_grouping(*state, describe_rendering);
}

static void expansions_merge_in_any_grouping(void **state)
{
    assert_same_in_any_grouping(*state, describe_expansions);
}

typedef struct {
    ResourceTracker tracker;
    size_t limit;
} LimitedTracker;

static bool grant_up_to_limit(ResourceTracker *tracker, size_t bytes, GError **error)
{
    if (bytes > ((LimitedTracker *)tracker)->limit)
        return FAIL(error, ERROR_USAGE, "refused");
    tracker->granted = bytes;
    return true;
}

static bool go_on(G_GNUC_UNUSED ResourceTracker *tracker, G_GNUC_UNUSED GError **error)
{
    return true;
}

/* Stories with thousands of words and pairs, many of which have equal counts. */
static Snapshot *snapshot_of_many_words(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    Story stories[STORY_COUNT];
    for (size_t i = 0; i < STORY_COUNT; i++) {
        GString *text = g_string_new(NULL);
        for (int words = 0; words < 50; words++)
            g_string_append_printf(text, "w%u ", below(random, 1 + below(random, 8000)));
        stories[i] = (Story){.after = (int64_t)i * MINUTE_MS, .body = g_string_free(text, false)};
        g_ptr_array_add(texts, (char *)stories[i].body);
    }
    return stories_snapshot(stories, STORY_COUNT, STORIES_PER_SEGMENT);
}

/* Returns the first `limit` terms as text, or NULL if they need more than `bytes`. */
static char *terms_within(const Snapshot *snapshot, bool trending, size_t limit, size_t bytes)
{
    g_autoptr(Query) all = query_of("*", CORPUS_STORIES);
    LimitedTracker limited = {{.grant = grant_up_to_limit, .yield = go_on}, bytes};
    resource_tracker_attach(&limited.tracker);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GError) error = NULL;
    GArray *counts = (trending ? terms_trending : terms_top)(
        context, snapshot, &(Selection){all, NULL, TIME_RANGE_ALL}, &(TermsOptions){.limit = limit},
        &error);
    resource_tracker_attach(NULL);
    g_clear_error(&limited.tracker.refusal);
    if (!counts) {
        assert_string_equal(error->message, "refused");
        return NULL;
    }
    GString *out = g_string_new(NULL);
    append_terms(out, counts);
    return g_string_free(out, false);
}

static void the_best_terms_are_the_first_of_all_or_memory_is_refused(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = snapshot_of_many_words();
    for (int trending = false; trending <= true; trending++) {
        g_autofree char *all = terms_within(snapshot, trending, 0, SIZE_MAX);
        g_autofree char *best = NULL;
        size_t bytes = 0;
        while (!(best = terms_within(snapshot, trending, 300, bytes)))
            bytes += 1000 + bytes / 8;
        assert_in_range(bytes, 100000, 8000000);
        g_auto(GStrv) lines = g_strsplit(best, "\n", 0);
        assert_int_equal(g_strv_length(lines), 300 + 1);
        assert_true(g_str_has_prefix(all, best));
        assert_true(strlen(all) > 6 * strlen(best));
    }
}

/* Returns the storylines and the distinct count as text, or NULL if they need more than `bytes`. */
static char *titles_within(const Snapshot *snapshot, size_t bytes)
{
    g_autoptr(Query) query = query_of("*", CORPUS_STORIES);
    Selection all = {query, NULL, TIME_RANGE_ALL};
    SeriesOptions options = {.by = {HOUR_MS, 0}, .distinct = true};
    LimitedTracker limited = {{.grant = grant_up_to_limit, .yield = go_on}, bytes};
    resource_tracker_attach(&limited.tracker);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) split =
        series_split(context, snapshot, &all, &options, "source", 1, NULL, &error);
    GArray *storylines =
        split ? storylines_find(context, snapshot, &all, &(StorylineOptions){0}, &error) : NULL;
    resource_tracker_attach(NULL);
    g_clear_error(&limited.tracker.refusal);
    if (!storylines) {
        assert_string_equal(error->message, "refused");
        return NULL;
    }
    GString *out = g_string_new(NULL);
    const Series *series = split->pdata[0];
    append_tally(out, series->hits[0], series->total[0], (ToneSum){0});
    append_storylines(out, storylines);
    return g_string_free(out, false);
}

static void titles_are_compared_in_full_or_memory_is_refused(void **state)
{
    g_autofree char *expected = titles_within(*state, SIZE_MAX);
    g_autofree char *found = NULL;
    size_t bytes = 0;
    while (!(found = titles_within(*state, bytes)))
        bytes += 1000 + bytes / 32;
    assert_in_range(bytes, 100000, 4000000);
    assert_string_equal(found, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tones_summed_together_are_those_of_each_query_alone),
        cmocka_unit_test(counts_merge_in_any_grouping),
        cmocka_unit_test(series_merge_in_any_grouping),
        cmocka_unit_test(splits_merge_in_any_grouping),
        cmocka_unit_test(distinct_titles_merge_in_any_grouping),
        cmocka_unit_test(storylines_merge_in_any_grouping),
        cmocka_unit_test(top_words_merge_in_any_grouping),
        cmocka_unit_test(trending_terms_merge_in_any_grouping),
        cmocka_unit_test(ngrams_merge_in_any_grouping),
        cmocka_unit_test(relevance_scores_merge_in_any_grouping),
        cmocka_unit_test(hits_are_rendered_in_order_by_any_threads),
        cmocka_unit_test(expansions_merge_in_any_grouping),
        cmocka_unit_test(titles_are_compared_in_full_or_memory_is_refused),
        cmocka_unit_test(the_best_terms_are_the_first_of_all_or_memory_is_refused),
    };
    return cmocka_run_group_tests(tests, make_snapshot, free_snapshot);
}
