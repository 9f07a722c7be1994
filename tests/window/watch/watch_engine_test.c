#include "window/watch/rows.h"

#include "window/watch/limits.h"

#include "tests/support/testing.h"
#include "tests/support/watch_rig.h"

enum {
    SEEDS = 8,
    STEPS = 120
};

static void assert_rows(WatchRig *rig, const Watch *watch, const char *expected)
{
    g_auto(Buffer) rows = {0};
    assert_true(
        watch_engine_rows(rig->engine, watch, TIME_NO_START, SIZE_MAX, &rows, &(RowsCursor){0}));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < BUFFER_COUNT(&rows, WatchRow); i++) {
        const WatchRow *row = &BUFFER_ITEMS(&rows, WatchRow)[i];
        rig_describe(text, row->time, row->hits, row->total);
    }
    assert_string_equal(text->str, expected);
}

static void assert_model(WatchRig *rig, const Watch *watch)
{
    g_autofree char *expected =
        rig_expected(rig, g_str_equal(watch->query, "oil"), watch->where != NULL);
    assert_rows(rig, watch, expected);
}

static void rows_equal_a_naive_count_whatever_happens(NO_STATE)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WatchRig) rig = rig_new();
        rig->retain = seed % 2 ? 20 * HOUR_MS : 0;
        rig->delta_time_limit = seed >= SEEDS / 2 ? ALWAYS_TOO_SLOW : 0;
        Watch steady = {.name = "steady", .query = "oil"};
        Watch fickle = {.name = "fickle", .query = "gas", .where = "source:One"};
        rig_watch(rig, steady.name, steady.query, NULL);
        rig_watch(rig, fickle.name, fickle.query, fickle.where);
        rig_restart(rig);
        for (int step = 0; step < STEPS; step++) {
            rig_random_step(rig, random);
            if (g_rand_int_range(random, 0, 20) == 0) {
                fickle.query = g_rand_boolean(random) ? "oil" : "gas";
                fickle.where = g_rand_boolean(random) ? "source:One" : NULL;
                rig_watch(rig, fickle.name, fickle.query, fickle.where);
            }
            /* Half of the steps do not wait, so that the engine also handles several steps in one
             * pass. */
            if (g_rand_boolean(random))
                continue;
            rig_settle(rig);
            assert_model(rig, &steady);
            assert_model(rig, &fickle);
        }
    }
}

static bool note_change(const char *watch, const WatchRow *row, void *text)
{
    g_string_append_printf(text, "%s:", watch);
    rig_describe(text, row->time, row->hits, row->total);
    return true;
}

static void assert_changes(WatchRig *rig, uint64_t *generation, const char *expected)
{
    rig_settle(rig);
    g_autoptr(GString) text = g_string_new(NULL);
    assert_true(watch_engine_changes(rig->engine, generation, note_change, text));
    assert_string_equal(text->str, expected);
}

static void readers_hear_only_of_rows_that_changed(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    uint64_t generation = 0;
    stories_apply(rig->store, STORIES({.time = MODEL_START, .title = "oil", .url = "1"}));
    rig_watch(rig, "a", "oil", NULL);
    rig_watch(rig, "b", "oil", "source:B");
    rig_watch(rig, "c", "tin", NULL);
    rig_settle(rig);
    /* New watches have no changes to report, so the reader is told to fetch everything. */
    assert_false(watch_engine_changes(rig->engine, &generation, note_change, NULL));
    assert_changes(rig, &generation, "");
    stories_apply(rig->store, STORIES({.time = MODEL_START, .after = HOUR_MS, .title = "oil"}));
    assert_changes(rig, &generation, "a:1=1/1 c:1=0/1 ");
    stories_apply(rig->store, STORIES({.time = MODEL_START, .title = "gas", .url = "1"}));
    assert_changes(rig, &generation, "a:0=0/1 ");
    stories_apply(rig->store,
                  STORIES({.time = MODEL_START, .url = "1", .flags = RECORD_WITHDRAWN}));
    assert_changes(rig, &generation, "a:0=0/0 c:0=0/0 ");
    assert_changes(rig, &generation, "");
}

enum {
    MANY_WATCHES = 10000,
    SPARSE_DAYS = 260
};

static const Watch OIL = {.name = "oil", .query = "oil"};
static const Watch CROWDED = {.name = "crowded", .query = "oil"};

enum {
    CROWDED_DAYS = LIMIT_RETAINED_ROWS / MANY_WATCHES
};

/* Asserts that the watch has one row for each of the last `days`. */
static void assert_days(WatchRig *rig, const Watch *watch, int days)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int day = SPARSE_DAYS - days; day < SPARSE_DAYS; day++)
        rig_describe(rows, time_of(MODEL_START) + day * DAY_MS, 1, 1);
    rig_settle(rig);
    assert_rows(rig, watch, rows->str);
}

/* Adds CROWDED, and then watches of absent words with the numbers from `first` to MANY_WATCHES. */
static void add_crowd(WatchRig *rig, int first)
{
    g_autoptr(GPtrArray) others = watch_array_new();
    g_ptr_array_add(others, watch_new(CROWDED.name, CROWDED.query, NULL));
    for (int i = first; i < MANY_WATCHES; i++) {
        g_autofree char *word = g_strdup_printf("w%d", i);
        g_ptr_array_add(others, watch_new(word, word, NULL));
    }
    assert_true(watch_list_add(rig->directory, CORPUS_STORIES, others, NULL));
}

/* Returns a rig with a story a day and the watch OIL, which is then joined by CROWDED and enough
 * others to make MANY_WATCHES. */
static WatchRig *crowded_rig(void)
{
    WatchRig *rig = rig_new();
    rig->now += SPARSE_DAYS * DAY_MS;
    Story stories[SPARSE_DAYS];
    for (int day = 0; day < SPARSE_DAYS; day++)
        stories[day] = (Story){.time = MODEL_START, .after = day * DAY_MS, .title = "oil"};
    stories_apply(rig->store, stories, SPARSE_DAYS);
    rig_watch(rig, OIL.name, OIL.query, NULL);
    add_crowd(rig, 2);
    return rig;
}

static void new_watches_get_a_share_and_take_nothing_from_the_old(NO_STATE)
{
    g_autoptr(WatchRig) rig = crowded_rig();
    assert_days(rig, &OIL, SPARSE_DAYS);
    assert_days(rig, &CROWDED, CROWDED_DAYS);
    assert_int_equal(watch_engine_stats(rig->engine).shortened, MANY_WATCHES - 1);
    assert_true(watch_engine_stats(rig->engine).cells < 4 * SPARSE_DAYS);

    rig_watch(rig, OIL.name, OIL.query, NULL);
    rig_restart(rig);
    assert_days(rig, &OIL, SPARSE_DAYS);
    assert_days(rig, &CROWDED, CROWDED_DAYS);
}

/* The first rows of CROWDED that a subscriber has seen, and the engine's state at that time. */
typedef struct {
    WatchEngine *engine;
    Buffer first_rows;
    size_t first_cells;
    bool was_loading;
} FirstSight;

static bool is_crowded_loading(WatchEngine *engine)
{
    const OverviewRequest request = {.names = (const char *const[]){CROWDED.name, NULL}};
    g_autoptr(GArray) overviews = watch_engine_overview(engine, &request);
    return g_array_index(overviews, WatchOverview, 0).loading;
}

/* Unlike a real subscriber it calls the engine, which therefore cannot move on before it has
 * looked. */
static void note_first_rows(void *context)
{
    FirstSight *sight = context;
    if (sight->first_rows.length)
        return;
    watch_engine_rows(sight->engine, &CROWDED, TIME_NO_START, SIZE_MAX, &sight->first_rows,
                      &(RowsCursor){0});
    sight->first_cells = watch_engine_stats(sight->engine).cells;
    sight->was_loading = is_crowded_loading(sight->engine);
}

static void a_backfill_gives_its_final_rows_before_the_baselines_are_counted(NO_STATE)
{
    enum {
        HOURS = 2 * CROWDED_DAYS,
        STORIES_AN_HOUR = LIMIT_BACKFILL_WORK / MANY_WATCHES / CROWDED_DAYS + 1,
        STORY_COUNT = HOURS * STORIES_AN_HOUR,
    };
    g_autoptr(WatchRig) rig = rig_new();
    rig->now += HOURS * HOUR_MS;
    add_crowd(rig, 1);
    rig_settle(rig);
    FirstSight sight = {.engine = rig->engine};
    watch_engine_subscribe(rig->engine, note_first_rows, &sight);
    g_autofree Story *stories = g_new(Story, STORY_COUNT);
    for (int i = 0; i < STORY_COUNT; i++)
        stories[i] = (Story){.time = MODEL_START, .after = i % HOURS * HOUR_MS + i, .title = "oil"};
    stories_apply(rig->store, stories, STORY_COUNT);
    rig_settle(rig);
    watch_engine_unsubscribe(rig->engine, note_first_rows, &sight);

    g_autoptr(GString) expected = g_string_new(NULL);
    for (int hour = HOURS - CROWDED_DAYS; hour < HOURS; hour++)
        rig_describe(expected, time_of(MODEL_START) + hour * HOUR_MS, STORIES_AN_HOUR,
                     STORIES_AN_HOUR);
    assert_rows(rig, &CROWDED, expected->str);
    g_auto(Buffer) rows = {0};
    watch_engine_rows(rig->engine, &CROWDED, TIME_NO_START, SIZE_MAX, &rows, &(RowsCursor){0});
    assert_int_equal(sight.first_rows.length, rows.length);
    assert_memory_equal(sight.first_rows.data, rows.data, rows.length);
    /* An hour has a cell among all stories, among the filter's totals, and among the hits. */
    assert_int_equal(sight.first_cells, 3 * (CROWDED_DAYS + 1));
    assert_int_equal(watch_engine_stats(rig->engine).cells, 3 * HOURS);
    assert_true(sight.was_loading);
    assert_false(is_crowded_loading(rig->engine));
    buffer_clear(&sight.first_rows);
}

static void a_retention_that_was_asked_for_outlasts_its_option(NO_STATE)
{
    g_autoptr(WatchRig) rig = crowded_rig();
    rig->retain = SPARSE_DAYS * DAY_MS;
    rig_restart(rig);
    assert_days(rig, &CROWDED, SPARSE_DAYS);
    rig->retain = 0;
    rig_restart(rig);
    assert_days(rig, &CROWDED, SPARSE_DAYS);
    rig->retain = 2 * DAY_MS;
    rig_restart(rig);
    assert_days(rig, &OIL, 2);
}

static void retention_that_moves_back_is_counted_again(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig->retain = HOUR_MS;
    rig_watch(rig, OIL.name, OIL.query, "source:One");
    const Story far = {.time = MODEL_START, .after = 100 * DAY_MS, .source = "One", .url = "far"};
    stories_apply(rig->store, STORIES({.time = MODEL_START, .title = "oil", .source = "One"}, far));
    rig_restart(rig);
    Story withdrawn = far;
    withdrawn.flags = RECORD_WITHDRAWN;
    stories_apply(rig->store, &withdrawn, 1);
    rig_settle(rig);
    assert_rows(rig, &(Watch){.name = "oil", .query = "oil", .where = "source:One"}, "0=1/1 ");
}

enum {
    SLICED_STORIES = 30000
};

static void a_history_adds_up_over_its_slices(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    g_autofree Story *stories = g_new(Story, SLICED_STORIES);
    for (int i = 0; i < SLICED_STORIES; i++)
        stories[i] = (Story){.time = MODEL_START,
                             .after = i * (2 * HOUR_MS / SLICED_STORIES),
                             .title = i % 3 ? "gas" : "oil"};
    stories_apply(rig->store, stories, SLICED_STORIES);
    rig_watch(rig, OIL.name, OIL.query, NULL);
    rig_settle(rig);
    assert_rows(rig, &OIL, "0=5000/15000 1=5000/15000 ");
}

static void a_watch_that_cannot_be_counted_does_not_stop_the_others(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    const Watch good = {.name = "good", .query = "oil"};
    rig_watch(rig, good.name, good.query, NULL);
    rig_watch(rig, "bad", "oil AND gas", NULL);
    g_autoptr(Snapshot) empty = store_snapshot(rig->store);
    const WatchEngineConfig config = {.directory = rig->directory, .corpus = CORPUS_NGRAMS};
    g_autoptr(WatchEngine) engine = watch_engine_start(&config, empty, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(watch_engine_sync(engine, &error));
    assert_non_null(strstr(error->message, "watch 'bad'"));
    assert_int_equal(watch_engine_stats(engine).failed, 1);
    g_auto(Buffer) rows = {0};
    assert_true(watch_engine_rows(engine, &good, TIME_NO_START, SIZE_MAX, &rows, &(RowsCursor){0}));
}

static void rows_stay_right_when_shards_change_hands_and_reports_are_lost(NO_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(WatchRig) rig = rig_new();
    const Watch narrow = {.name = "narrow", .query = "gas", .where = "source:One"};
    rig_watch(rig, OIL.name, OIL.query, NULL);
    rig_watch(rig, narrow.name, narrow.query, narrow.where);
    for (int step = 0; step < STEPS; step++) {
        rig->loses_reports = step % 3 == 0;
        if (step % 10 == 0)
            shard_counter_reset(rig->counters[g_rand_int_range(random, 0, RIG_SHARDS)]);
        rig_random_step(rig, random);
        if (rig->loses_reports) {
            g_autoptr(GError) error = NULL;
            assert_false(watch_engine_wait(rig->engine, &(WatchWait){0}, &error));
            assert_non_null(strstr(error->message, "shard 2"));
            continue;
        }
        rig_settle(rig);
        assert_model(rig, &OIL);
        assert_model(rig, &narrow);
    }
}

static void rows_that_a_shard_does_not_retain_are_left_out_whole(NO_STATE)
{
    g_autoptr(WatchRig) rig = rig_new();
    rig->retain = SPARSE_DAYS * DAY_MS;
    rig->shards_retain = DAY_MS;
    rig_watch(rig, OIL.name, OIL.query, NULL);
    /* Each shard keeps the weeks before its own newest story, which the rules need. */
    for (int day = 0; day < SPARSE_DAYS; day += 20)
        for (int copy = 0; copy < RIG_SHARDS; copy++)
            stories_apply(
                rig->store,
                STORIES({.time = MODEL_START, .after = day * DAY_MS + copy, .title = "oil"}));
    rig->now += SPARSE_DAYS * DAY_MS;
    rig_restart(rig);
    g_auto(Buffer) rows = {0};
    assert_true(
        watch_engine_rows(rig->engine, &OIL, TIME_NO_START, SIZE_MAX, &rows, &(RowsCursor){0}));
    assert_in_range(BUFFER_COUNT(&rows, WatchRow), 1, SPARSE_DAYS / 20 - 1);
    for (size_t i = 0; i < BUFFER_COUNT(&rows, WatchRow); i++)
        assert_int_equal(BUFFER_ITEMS(&rows, WatchRow)[i].hits, RIG_SHARDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_equal_a_naive_count_whatever_happens),
        cmocka_unit_test(readers_hear_only_of_rows_that_changed),
        cmocka_unit_test(new_watches_get_a_share_and_take_nothing_from_the_old),
        cmocka_unit_test(a_backfill_gives_its_final_rows_before_the_baselines_are_counted),
        cmocka_unit_test(a_retention_that_was_asked_for_outlasts_its_option),
        cmocka_unit_test(retention_that_moves_back_is_counted_again),
        cmocka_unit_test(a_history_adds_up_over_its_slices),
        cmocka_unit_test(a_watch_that_cannot_be_counted_does_not_stop_the_others),
    };
    const struct CMUnitTest with_shards[] = {
        cmocka_unit_test(rows_equal_a_naive_count_whatever_happens),
        cmocka_unit_test(readers_hear_only_of_rows_that_changed),
        cmocka_unit_test(retention_that_moves_back_is_counted_again),
        cmocka_unit_test(rows_stay_right_when_shards_change_hands_and_reports_are_lost),
        cmocka_unit_test(rows_that_a_shard_does_not_retain_are_left_out_whole),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + cmocka_run_group_tests(with_shards, rig_use_shards, NULL);
}
