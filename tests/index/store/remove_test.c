#include "index/store/remove.h"

#include "index/query/removal.h"
#include "index/segment/builder.h"
#include "index/store/merge.h"
#include "tests/support/other_releases.h"
#include "tests/support/stores.h"

static uint64_t remove_matches(Store *store, const char *query)
{
    RemovalReport report;
    assert_true(removal_run(store, store_directory(store),
                            &(RemovalRequest){query, "", TIME_RANGE_ALL, false}, &report, NULL));
    return report.stories;
}

static void a_removal_is_durable_and_forgets_only_archives(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.title = "oil written"}, {.title = "gas"}));
    commit_store(store);
    stories_apply(store, STORIES({.title = "oil in memory"}));
    set_position(store, "archive:a", 1);
    set_position(store, "topic", 2);
    assert_int_equal(remove_matches(store, "oil"), 2);
    assert_committed(*state, "gas");
    assert_int_equal(position_in(store_committed_positions(store), "archive:a"), -1);
    assert_int_equal(position_in(store_committed_positions(store), "topic"), 2);
    stories_apply(store, STORIES({.title = "oil written"}));
    assert_visible(store, "gas|oil written");
}

static void a_merge_or_an_upgrade_that_began_earlier_brings_nothing_back(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    g_autoptr(GArray) sealed = stories_seal(STORIES({.title = "Café"}, {.title = "gas"}));
    Segment **segment = &g_array_index(sealed, SealedSegment, 0).segment;
    g_autoptr(Segment) current = *segment;
    *segment = segments_of_older_analyser(&current, 1);
    assert_true(store_apply(store, &(StoreRound){.segments = sealed}, NULL));
    stories_apply(store, STORIES({.title = "cafe one"}, {.title = "oil"}));
    stories_apply(store, STORIES({.title = "cafe two"}, {.title = "tea"}));
    g_autoptr(Merge) upgrade = merge_plan_upgrade(store);
    g_autoptr(Merge) merge =
        merge_plan(store, (MergeSearch){.mode = MERGE_FULL, .from = INT64_MIN});
    assert_true(merge_run(upgrade, NULL) && merge_run(merge, NULL));
    assert_int_equal(remove_matches(store, "cafe"), 3);
    merge_finish(upgrade, store);
    merge_finish(merge, store);
    assert_int_equal(store_statistics(store).merges, 2);
    assert_visible(store, "gas|oil|tea");
}

typedef struct {
    Store *store;
    bool compacted;
} Interference;

/* Selects all stories of September. Its first call is outside the store's locks. */
static bool select_and_compact(void *context, const Segment *segment, uint64_t *stories,
                               G_GNUC_UNUSED GError **error)
{
    Interference *interference = context;
    if (!interference->compacted)
        compact_store(interference->store);
    interference->compacted = true;
    *stories = segment_info(segment)->first_time == time_of(SEPTEMBER) ? UINT64_MAX : 0;
    return true;
}

static void stories_that_a_merge_moves_meanwhile_are_removed_too(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.title = "a", .time = SEPTEMBER}, {.title = "kept"}));
    stories_apply(store, STORIES({.title = "b", .time = SEPTEMBER}));
    Removal removal = {select_and_compact, &(Interference){store, false}, TIME_RANGE_ALL, false};
    RemovalReport report;
    assert_true(store_remove_stories(store, &removal, &report, NULL));
    assert_int_equal(report.stories, 2);
    assert_committed(*state, "kept");
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(a_removal_is_durable_and_forgets_only_archives),
        DIRECTORY_TEST(a_merge_or_an_upgrade_that_began_earlier_brings_nothing_back),
        DIRECTORY_TEST(stories_that_a_merge_moves_meanwhile_are_removed_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
