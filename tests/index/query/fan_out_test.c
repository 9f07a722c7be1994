/* A sharded snapshot gives the answers of an ordinary one with the same segments. */
#include "index/query/search.h"
#include "index/query/series.h"
#include "index/query/terms.h"
#include "index/query/volumes.h"
#include "index/segment/story.h"
#include "tests/support/queries.h"
#include "tests/support/sharded.h"
#include "tests/support/stores.h"

enum {
    STORY_COUNT = 400,
    PER_SEGMENT = 30,
    SHARDS = 3,
    SPOILED_RUNS = 300,
};

static Snapshot *random_stories(void)
{
    static const char *const titles[] = {"Oil prices soar", "Oil spill kills birds", "Gas falls",
                                         "A rate cut lifts oil", NULL};
    static const char *const sources[] = {"Wire", "Post", "Café", NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Story stories[STORY_COUNT];
    for (size_t i = 0; i < STORY_COUNT; i++)
        stories[i] = (Story){.after = g_rand_int_range(random, 0, 40 * 24) * HOUR_MS,
                             .title = titles[g_rand_int_range(random, 0, G_N_ELEMENTS(titles))],
                             .body = "Oil workers won a great victory.",
                             .source = sources[g_rand_int_range(random, 0, G_N_ELEMENTS(sources))],
                             .flags = g_rand_int_range(random, 0, 10) ? 0 : RECORD_WITHDRAWN};
    return stories_snapshot(stories, STORY_COUNT, PER_SEGMENT);
}

static void describe_tone(GString *text, const ToneSum *tone)
{
    g_string_append_printf(text, "~%ld,%ld,%ld,%ld", tone->sum, tone->scored, tone->negative,
                           tone->positive);
}

static void describe_series(GString *text, const Series *series)
{
    g_string_append_printf(text, "\n%s:", series->value ? series->value : "");
    for (size_t i = 0; i < series->buckets.count; i++) {
        g_string_append_printf(text, " %ld=%ld/%ld", buckets_start(&series->buckets, i),
                               series->hits[i], series->total[i]);
        if (series->tone)
            describe_tone(text, &series->tone[i]);
    }
}

/* Runs every aggregate that shards can answer. Returns NULL if one fails. */
static char *answers(const Snapshot *snapshot, const Selection *selection,
                     const SeriesOptions *options, GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    Tally tally;
    if (!tally_snapshot(context, snapshot, selection, options->tone, &tally, error))
        return NULL;
    g_autoptr(Series) series = series_count(context, snapshot, selection, options, error);
    size_t values = 0;
    g_autoptr(GPtrArray) split =
        series ? series_split(context, snapshot, selection, options, "source", 3, &values, error)
               : NULL;
    if (!split)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%ld/%ld in %zu values", tally.hits, tally.total, values);
    describe_tone(text, &tally.tone);
    describe_series(text, series);
    for (guint i = 0; i < split->len; i++)
        describe_series(text, split->pdata[i]);
    return g_string_free(text, false);
}

static void counts_and_series_equal_those_of_one_snapshot(NO_STATE)
{
    g_autoptr(Snapshot) whole = random_stories();
    ShardFaults none = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &none);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Paris");
    g_autoptr(Query) oil = query_of("title:oil -spill", CORPUS_STORIES);
    g_autoptr(Query) all = query_of("*", CORPUS_STORIES);
    g_autoptr(Query) where = query_of("-source:Post", CORPUS_STORIES);
    int64_t start = time_of(STORY_DEFAULT_TIME);
    const Selection selections[] = {{all, NULL, TIME_RANGE_ALL},
                                    {oil, where, {start + 3 * DAY_MS, start + 35 * DAY_MS}},
                                    {oil, NULL, {start - 9 * DAY_MS, start - DAY_MS}},
                                    {oil, NULL, {start + 99 * DAY_MS, TIME_NO_END}}};
    const SeriesOptions options[] = {
        {.tone = true},
        {.by = {.milliseconds = HOUR_MS}},
        {.by = {.milliseconds = DAY_MS}, .zone = zone, .tone = true, .distinct = true},
        {.by = {.milliseconds = DAY_MS}, .rolling = {.milliseconds = 3 * DAY_MS}},
        {.by = {.months = 1}, .distinct = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(options); j++) {
            g_autofree char *expected = answers(whole, &selections[i], &options[j], NULL);
            g_autofree char *found = answers(sharded, &selections[i], &options[j], NULL);
            assert_non_null(expected);
            assert_non_null(found);
            assert_string_equal(found, expected);
        }
    }
}

/* Stories share times, scores and phrases, and some words have several spellings. */
static Snapshot *varied_stories(void)
{
    static const char *const phrases[] = {
        "Oil",    "oil spill", "New York", "the rate cut", "soars", "kills birds", "Москва",
        "МОСКВА", "ёлка",      "елка",     "人工智能",     "經濟",  "经济",        "victory."};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autoptr(GString) text = g_string_new(NULL);
    Story stories[STORY_COUNT];
    for (size_t i = 0; i < STORY_COUNT; i++) {
        g_string_truncate(text, 0);
        for (int left = g_rand_int_range(random, 1, 9); left > 0; left--)
            g_string_append_printf(text, "%s w%d ",
                                   phrases[g_rand_int_range(random, 0, G_N_ELEMENTS(phrases))],
                                   g_rand_int_range(random, 0, 50));
        stories[i] = (Story){.after = g_rand_int_range(random, 0, 40) * DAY_MS,
                             .title = phrases[i % G_N_ELEMENTS(phrases)],
                             .body = g_string_chunk_insert(texts, text->str),
                             .source = i % 3 ? "Wire" : "Post",
                             .flags = g_rand_int_range(random, 0, 10) ? 0 : RECORD_WITHDRAWN};
    }
    return stories_snapshot(stories, STORY_COUNT, PER_SEGMENT);
}

/* An ordinary snapshot that has the shards' parts one after another, as a cluster fetches them. */
static Snapshot *parts_by_shard(const Snapshot *sharded)
{
    Buffer parts = {0};
    for (unsigned i = 0; i < SHARDS; i++) {
        const Snapshot *shard = sharded_snapshot_shard(sharded, i);
        buffer_append(&parts, shard->parts, shard->part_count * sizeof *shard->parts);
    }
    SnapshotPart *copy = g_memdup2(parts.data, parts.length);
    size_t count = BUFFER_COUNT(&parts, SnapshotPart);
    buffer_clear(&parts);
    return snapshot_new(copy, count, copy, g_free);
}

static bool describe_hit(const SearchHit *hit, void *text)
{
    g_autoptr(StoryReader) reader = story_reader_new();
    g_auto(Buffer) record = {0};
    story_reader_json(reader, hit->segment, hit->story, &record);
    Slice source = story_label(hit->segment, hit->story, slice_of("source"));
    g_string_append_printf(text, "%ld %a %d %zu %.*s|%.*s|%.*s|%.*s\n", hit->time, hit->score,
                           hit->tone, hit->highlight_count, (int)source.length, source.data,
                           (int)hit->snippet.length, hit->snippet.data, (int)hit->sentence.length,
                           hit->sentence.data, (int)record.length, record.data);
    return true;
}

/* These two return NULL if the query fails. */
static char *page_of(const Snapshot *snapshot, const Selection *selection, SearchOptions options,
                     GError **error)
{
    options.snippets = options.tone = options.sentence = true;
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GString) text = g_string_new(NULL);
    SearchOutcome outcome;
    if (!search_render(context, snapshot, selection, &options,
                       &(SearchRenderer){describe_hit, .data = text}, &outcome, error))
        return NULL;
    return g_strdup_printf("%s%lu hits, more: %d", text->str, outcome.hits, outcome.has_more);
}

static char *top_of(const Snapshot *snapshot, const Selection *selection, TermsOptions options,
                    GError **error)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(GArray) terms = terms_top(context, snapshot, selection, &options, error);
    if (!terms)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < terms->len; i++) {
        const TermCount *term = &g_array_index(terms, TermCount, i);
        g_string_append_printf(text, "%s=%ld,%ld,%a\n", term->term, term->hits, term->occurrences,
                               term->score);
    }
    return g_string_free(text, false);
}

static void pages_equal_those_of_one_snapshot(NO_STATE)
{
    static const char *const queries[] = {"*", "oil OR \"rate cut\"", "经济 OR моск*",
                                          "birds tone:neg", "absent"};
    static const SearchOptions pages[] = {{.limit = 1},
                                          {.limit = 20, .offset = 3},
                                          {.limit = 200},
                                          {.limit = 5, .offset = STORY_COUNT}};
    g_autoptr(Snapshot) whole = varied_stories();
    ShardFaults none = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &none);
    g_autoptr(Snapshot) fetched = parts_by_shard(sharded);
    g_autoptr(Query) where = query_of("-source:Post", CORPUS_STORIES);
    const TimeRange later = {time_of(STORY_DEFAULT_TIME) + 3 * DAY_MS, TIME_NO_END};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(Query) query = query_of(queries[i], CORPUS_STORIES);
        const Selection selection =
            i % 2 ? (Selection){query, where, later} : (Selection){query, NULL, TIME_RANGE_ALL};
        for (size_t j = 0; j < G_N_ELEMENTS(pages); j++) {
            SearchOptions options = pages[j];
            for (options.order = SEARCH_NEWEST; options.order <= SEARCH_RELEVANCE;
                 options.order++) {
                g_autofree char *expected = page_of(fetched, &selection, options, NULL);
                g_autofree char *found = page_of(sharded, &selection, options, NULL);
                assert_non_null(expected);
                assert_non_null(found);
                assert_string_equal(found, expected);
                bool is_empty = strcmp(queries[i], "absent") == 0 || options.offset == STORY_COUNT;
                assert_int_equal(g_str_has_prefix(found, "0 hits"), is_empty);
            }
        }
    }
}

static void top_equals_that_of_one_snapshot(NO_STATE)
{
    static const TermsOptions options[] = {
        {.limit = 5}, {.limit = 0}, {.function_words = true}, {.order = TERMS_DISTINCTIVE}};
    g_autoptr(Snapshot) whole = varied_stories();
    ShardFaults none = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &none);
    g_autoptr(Query) query = query_of("york", CORPUS_STORIES);
    const Selection selection = {query, NULL, TIME_RANGE_ALL};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *expected = top_of(whole, &selection, options[i], NULL);
        g_autofree char *found = top_of(sharded, &selection, options[i], NULL);
        assert_non_null(expected);
        assert_non_null(found);
        assert_string_equal(found, expected);
        assert_non_null(strstr(found, options[i].function_words ? "\nyork=" : "new york="));
    }
}

static void assert_same_volumes(const GArray *found, const GArray *expected)
{
    assert_true(expected->len > 1);
    assert_int_equal(found->len, expected->len);
    assert_memory_equal(found->data, expected->data, expected->len * sizeof(Volume));
}

static void volumes_equal_those_of_one_snapshot(NO_STATE)
{
    g_autoptr(Snapshot) whole = random_stories();
    ShardFaults none = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &none);
    g_autoptr(QueryContext) context = query_context_new();
    g_auto(Volumes) expected = {0};
    g_auto(Volumes) found = {0};
    assert_true(volumes_measure(context, whole, &expected, NULL));
    assert_true(volumes_measure(context, sharded, &found, NULL));
    assert_same_volumes(found.months, expected.months);
    assert_same_volumes(found.days, expected.days);
}

static void a_tag_that_no_shard_has_is_refused(NO_STATE)
{
    g_autoptr(Snapshot) whole = random_stories();
    ShardFaults none = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &none);
    g_autoptr(Query) query = query_of("titel:oil", CORPUS_STORIES);
    GError *error = NULL;
    assert_false(
        selection_check_fields(&(Selection){query, NULL, TIME_RANGE_ALL}, sharded, &error));
    assert_failure(&error, ERROR_USAGE, "\"titel\"; there are source, industry, host, lang.");
}

static GRand *spoiler;

static void cut_short(Buffer *bytes)
{
    bytes->length = (size_t)g_rand_int_range(spoiler, 0, (int)bytes->length);
}

static void change_a_byte(Buffer *bytes)
{
    if (g_rand_int_range(spoiler, 0, 4) == 0)
        bytes->data[g_rand_int_range(spoiler, 0, (int)bytes->length)] = (char)g_rand_int(spoiler);
}

/* A changed byte may still make sense, so only the sanitizers can judge those runs. */
static void spoiled_bytes_are_refused_or_harmless(NO_STATE)
{
    g_autoptr(Snapshot) whole = random_stories();
    ShardFaults faults = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &faults);
    g_autoptr(Query) oil = query_of("oil", CORPUS_STORIES);
    const Selection selection = {oil, NULL, TIME_RANGE_ALL};
    g_autoptr(GRand) random = spoiler = g_rand_new_with_seed(2);
    for (int run = 0; run < SPOILED_RUNS; run++) {
        void (*spoil)(Buffer *) = run % 5 ? change_a_byte : cut_short;
        bool spoils_reply = g_rand_boolean(random);
        faults.spoil_request = spoils_reply ? NULL : spoil;
        faults.spoil_reply = spoils_reply ? spoil : NULL;
        const SeriesOptions options = {.by = {.months = 1}, .distinct = g_rand_boolean(random)};
        g_autoptr(GError) error = NULL;
        g_autofree char *found = answers(sharded, &selection, &options, &error);
        assert_true(!found != !error);
        if (spoil == cut_short)
            assert_null(found);
        if (spoil == cut_short && spoils_reply)
            assert_string_equal(error->message, "shard 2: its reply is malformed");
    }
}

static void spoiled_pages_and_words_are_refused_or_harmless(NO_STATE)
{
    g_autoptr(Snapshot) whole = varied_stories();
    ShardFaults faults = {0};
    g_autoptr(Snapshot) sharded = sharded_snapshot_new(whole, SHARDS, &faults);
    g_autoptr(Query) york = query_of("york", CORPUS_STORIES);
    const Selection selection = {york, NULL, TIME_RANGE_ALL};
    g_autoptr(GRand) random = spoiler = g_rand_new_with_seed(4);
    int refused = 0;
    for (int run = 0; run < SPOILED_RUNS; run++) {
        void (*spoil)(Buffer *) = run % 5 ? change_a_byte : cut_short;
        bool spoils_reply = g_rand_boolean(random);
        faults.spoil_request = spoils_reply ? NULL : spoil;
        faults.spoil_reply = spoils_reply ? spoil : NULL;
        const SearchOptions page = {.order = (SearchOrder)(run % 3), .limit = 30};
        g_autoptr(GError) error = NULL;
        g_autofree char *found =
            run % 2 ? page_of(sharded, &selection, page, &error)
                    : top_of(sharded, &selection, (TermsOptions){.limit = 9}, &error);
        assert_true(!found != !error);
        refused += !found;
        if (spoil == cut_short)
            assert_null(found);
    }
    assert_true(refused > SPOILED_RUNS / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_series_equal_those_of_one_snapshot),
        cmocka_unit_test(pages_equal_those_of_one_snapshot),
        cmocka_unit_test(top_equals_that_of_one_snapshot),
        cmocka_unit_test(spoiled_pages_and_words_are_refused_or_harmless),
        cmocka_unit_test(volumes_equal_those_of_one_snapshot),
        cmocka_unit_test(a_tag_that_no_shard_has_is_refused),
        cmocka_unit_test(spoiled_bytes_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
