#include "window/hourly/delta.h"

#include "tests/support/stories.h"
#include "tests/support/testing.h"

static void assert_delta(const Snapshot *before, const Snapshot *after, uint32_t came,
                         uint32_t went)
{
    g_autoptr(GArray) delta = delta_between(before, after, NULL);
    uint32_t counts[2] = {0};
    for (guint i = 0; i < delta->len; i++)
        counts[g_array_index(delta, DeltaPart, i).sign < 0] +=
            g_array_index(delta, DeltaPart, i).count;
    assert_int_equal(counts[0], came);
    assert_int_equal(counts[1], went);
}

static const Story STORY_LIST[] = {
    {.title = "a"},
    {.title = "b", .after = 5},
    {.title = "c", .after = 2},
    {.title = "d", .time = "2023-11-05T00:00:00Z"},
    {.title = "e", .after = 1},
    {.title = "f", .after = 9},
};

static void stories_that_only_moved_cancel_out(NO_STATE)
{
    g_autoptr(Snapshot) apart = stories_snapshot(STORY_LIST, 5, 2);
    g_autoptr(Snapshot) copied = stories_snapshot(STORY_LIST, 5, 2);
    g_autoptr(Snapshot) merged = stories_snapshot(STORY_LIST, 5, 0);
    g_autoptr(Snapshot) shifted = stories_snapshot(STORY_LIST + 2, 4, 0);
    assert_delta(NULL, apart, 5, 0);
    assert_delta(apart, copied, 0, 0);
    assert_delta(apart, merged, 0, 0);
    assert_delta(apart, shifted, 1, 2);
    assert_delta(shifted, apart, 2, 1);
}

static void a_new_version_does_not_cancel_the_old(NO_STATE)
{
    g_autoptr(Snapshot) before = SNAPSHOT_OF({.title = "oil", .url = "u"}, {.title = "same"});
    g_autoptr(Snapshot) after = SNAPSHOT_OF({.title = "gas", .url = "u"}, {.title = "same"});
    assert_delta(before, after, 1, 1);
}

static void shards_may_hold_equal_segments(NO_STATE)
{
    g_autoptr(Snapshot) once = SNAPSHOT_OF({.title = "a"});
    g_autoptr(Snapshot) twice = stories_snapshot(STORIES({.title = "a"}, {.title = "a"}), 1);
    assert_delta(once, twice, 1, 0);
    assert_delta(twice, once, 0, 1);
    assert_delta(twice, twice, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stories_that_only_moved_cancel_out),
        cmocka_unit_test(a_new_version_does_not_cancel_the_old),
        cmocka_unit_test(shards_may_hold_equal_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
