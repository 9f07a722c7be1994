/* A sharded snapshot gives the answers of an ordinary one with the same segments. */
#include "index/query/series.h"
#include "index/query/volumes.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_series_equal_those_of_one_snapshot),
        cmocka_unit_test(volumes_equal_those_of_one_snapshot),
        cmocka_unit_test(a_tag_that_no_shard_has_is_refused),
        cmocka_unit_test(spoiled_bytes_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
