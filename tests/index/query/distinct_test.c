/* Series in which copies of a title count once, against a naive model. */
#include "index/query/series.h"
#include "tests/support/queries.h"
#include "tests/support/testing.h"

enum {
    STORY_COUNT = 600,
    DAYS = 20,
    TITLES = 4, /* the last is empty */
    SOURCES = 3,
    ANY_SOURCE = -1,
};

/* Each row has spellings of one title. */
static const char *const SPELLINGS[TITLES][3] = {
    {"Oil rises", "OIL  RISES!", "<b>Oil</b> rises"},
    {"Rises oil", "Rises, oil", "rises oil"},
    {"经济增长", "經濟增長", "“经济增长”"},
    {"", "…", NULL},
};
static const char *const SOURCE_NAMES[SOURCES] = {"Wire", "Post", "Herald"};

typedef struct {
    int64_t time;
    int title;
    int source;
    bool hit;
    bool withdrawn;
} Drawn;

/* The hits and the total of the stories of a source within a range. */
static Tally model_tally(const Drawn *drawn, TimeRange range, int source)
{
    bool seen[TITLES] = {0};
    bool seen_hit[TITLES] = {0};
    Tally tally = {0};
    for (const Drawn *one = drawn; one < drawn + STORY_COUNT; one++) {
        if (one->withdrawn || one->time < range.from || one->time >= range.to ||
            (source != ANY_SOURCE && one->source != source))
            continue;
        bool untitled = one->title == TITLES - 1;
        tally.total += untitled || !seen[one->title];
        tally.hits += one->hit && (untitled || !seen_hit[one->title]);
        seen[one->title] = true;
        seen_hit[one->title] |= one->hit;
    }
    return tally;
}

static void assert_as_model(const Series *series, const Drawn *drawn, TimeRange range, int source)
{
    assert_true(series->buckets.count > 0);
    for (size_t i = 0; i < series->buckets.count; i++) {
        TimeRange bucket = {MAX(range.from, buckets_start(&series->buckets, i)),
                            MIN(range.to, buckets_start(&series->buckets, i + 1))};
        Tally expected = model_tally(drawn, bucket, source);
        assert_int_equal(series->hits[i], expected.hits);
        assert_int_equal(series->total[i], expected.total);
    }
}

static Snapshot *draw_snapshot(Drawn *drawn)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Story *stories = g_new(Story, STORY_COUNT);
    int64_t start = time_of("2023-09-20T00:00:00Z");
    for (size_t i = 0; i < STORY_COUNT; i++) {
        Drawn one = {.time = start + g_rand_int_range(random, 0, DAYS * 24) * HOUR_MS};
        one.title = g_rand_int_range(random, 0, TITLES);
        one.source = g_rand_int_range(random, 0, SOURCES);
        one.hit = g_rand_int_range(random, 0, 4) == 0;
        one.withdrawn = g_rand_int_range(random, 0, 10) == 0;
        drawn[i] = one;
        stories[i] = (Story){.after = one.time - time_of(STORY_DEFAULT_TIME),
                             .title = SPELLINGS[one.title][g_rand_int_range(random, 0, 3)],
                             .body = one.hit ? "Acme" : "Globex",
                             .source = SOURCE_NAMES[one.source],
                             .flags = one.withdrawn ? RECORD_WITHDRAWN : 0};
    }
    return stories_snapshot(stories, STORY_COUNT, STORY_COUNT / 7);
}

static void copies_count_once_in_each_bucket_and_for_each_value(NO_STATE)
{
    Drawn drawn[STORY_COUNT];
    g_autoptr(Snapshot) snapshot = draw_snapshot(drawn);
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("acme", CORPUS_STORIES);
    const BucketSize sizes[] = {{6 * HOUR_MS, 0}, {DAY_MS, 0}, {10 * DAY_MS, 0}, {0, 1}};
    const TimeRange ranges[] = {TIME_RANGE_ALL,
                                {time_of("2023-09-22T07:00:00Z"), time_of("2023-10-08T15:00:00Z")}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes) * G_N_ELEMENTS(ranges); i++) {
        Selection selection = {query, NULL, ranges[i % G_N_ELEMENTS(ranges)]};
        SeriesOptions options = {.by = sizes[i / G_N_ELEMENTS(ranges)], .distinct = true};
        g_autoptr(Series) whole = series_count(context, snapshot, &selection, &options, NULL);
        assert_as_model(whole, drawn, selection.range, ANY_SOURCE);
        g_autoptr(GPtrArray) split =
            series_split(context, snapshot, &selection, &options, "source", 0, NULL, NULL);
        assert_int_equal(split->len, SOURCES);
        for (guint value = 0; value < split->len; value++) {
            const Series *series = split->pdata[value];
            int source = 0;
            while (strcmp(SOURCE_NAMES[source], series->value) != 0)
                source++;
            assert_as_model(series, drawn, selection.range, source);
        }
    }
}

static Series *daily(const Snapshot *snapshot, const char *text, SeriesOptions options)
{
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of(text, CORPUS_STORIES);
    options.by = (BucketSize){DAY_MS, 0};
    options.distinct = true;
    return series_count(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL}, &options,
                        NULL);
}

static void a_rolling_row_adds_up_its_buckets(NO_STATE)
{
    g_autoptr(Snapshot) snapshot =
        SNAPSHOT_OF({.title = "Oil rises"}, {.title = "Oil rises"},
                    {.title = "Oil rises", .after = DAY_MS}, {.title = "Rain", .after = DAY_MS});
    g_autoptr(Series) series = daily(snapshot, "oil", (SeriesOptions){.rolling = {2 * DAY_MS, 0}});
    assert_memory_equal(series->hits, ((int64_t[]){1, 2}), 2 * sizeof(int64_t));
    assert_memory_equal(series->total, ((int64_t[]){1, 3}), 2 * sizeof(int64_t));
}

static void a_title_has_the_mean_tone_of_its_copies_that_match(NO_STATE)
{
    g_autoptr(Snapshot) snapshot =
        SNAPSHOT_OF({.title = "Results", .body = "Acme collapsed into bankruptcy."},
                    {.title = "Results", .body = "Acme profits soared."},
                    {.title = "Results", .body = "Globex failed badly."});
    Tally plain = tally_of(snapshot, "acme", NULL, CORPUS_STORIES);
    g_autoptr(Series) series = daily(snapshot, "acme", (SeriesOptions){.tone = true});
    assert_int_equal(plain.tone.scored, 2);
    assert_int_equal(series->tone[0].scored, 1);
    assert_int_equal(series->tone[0].sum, tone_mean_score(plain.tone.sum, plain.tone.scored));
}

static void values_are_ranked_without_their_copies(NO_STATE)
{
    g_autoptr(Snapshot) snapshot = SNAPSHOT_OF(
        {.title = "Oil rises", .source = "Echo"}, {.title = "Oil rises", .source = "Echo"},
        {.title = "Oil rises", .source = "Echo"}, {.title = "Oil rises", .source = "Wire"},
        {.title = "Oil falls", .source = "Wire"});
    g_autoptr(QueryContext) context = query_context_new();
    g_autoptr(Query) query = query_of("oil", CORPUS_STORIES);
    SeriesOptions options = {.by = {DAY_MS, 0}, .distinct = true};
    g_autoptr(GPtrArray) split =
        series_split(context, snapshot, &(Selection){query, NULL, TIME_RANGE_ALL}, &options,
                     "source", 1, NULL, NULL);
    assert_string_equal(((Series *)split->pdata[0])->value, "Wire");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_count_once_in_each_bucket_and_for_each_value),
        cmocka_unit_test(a_rolling_row_adds_up_its_buckets),
        cmocka_unit_test(a_title_has_the_mean_tone_of_its_copies_that_match),
        cmocka_unit_test(values_are_ranked_without_their_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
