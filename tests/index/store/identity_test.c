/* Which of two versions of a story stands. identity_model_test.c has the longer histories. */
#include "index/segment/builder.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "tests/support/stores.h"

enum {
    GONE = RECORD_WITHDRAWN,
    LIVE = RECORD_STREAMED,
    FIRST = RECORD_KEEP_FIRST,
};

#define VERSION(text, ...)                                                                         \
    {                                                                                              \
        .url = "u", .title = text, __VA_ARGS__                                                     \
    }

static const struct {
    Story first;
    Story second;
    const char *stands;
    Outcome outcome; /* of the second */
} DUELS[] = {
    {VERSION("a"), VERSION("a"), "a", OUTCOME_UNCHANGED},
    {VERSION("a"), VERSION("b"), "b", OUTCOME_REPLACED},
    {VERSION("a", .updated = 2), VERSION("b", .updated = 1), "a", OUTCOME_OUTDATED},
    {VERSION("a", .updated = 1), VERSION("b", .updated = 2), "b", OUTCOME_REPLACED},
    {VERSION("a"), VERSION("a", .flags = GONE), "", OUTCOME_DELETED},
    {VERSION("a", .updated = 2), VERSION("a", .updated = 1, .flags = GONE), "a", OUTCOME_OUTDATED},
    {VERSION("a", .flags = GONE), VERSION("b", .flags = LIVE), "", OUTCOME_OUTDATED},
    {VERSION("a", .flags = GONE), VERSION("a", .flags = GONE), "", OUTCOME_UNCHANGED},
    {VERSION("a", .flags = GONE), VERSION("b", .updated = 1), "", OUTCOME_OUTDATED},
    {VERSION("a", .updated = 1, .flags = GONE), VERSION("b", .updated = 2), "b", OUTCOME_ADDED},
    {VERSION("a", .updated = 2), VERSION("b"), "b", OUTCOME_REPLACED},
    {VERSION("a", .updated = 2), VERSION("a", .flags = GONE), "", OUTCOME_DELETED},
    {VERSION("a", .flags = GONE | LIVE, .stream = 1), VERSION("a", .flags = LIVE, .stream = 1), "a",
     OUTCOME_ADDED},
    {VERSION("a", .flags = GONE | LIVE, .stream = 1), VERSION("a", .flags = LIVE, .stream = 2), "",
     OUTCOME_OUTDATED},
    {VERSION("a", .flags = GONE, .stream = 1, .line = 2), VERSION("a", .stream = 1, .line = 3), "a",
     OUTCOME_ADDED},
    {VERSION("a", .flags = GONE, .stream = 1, .line = 2), VERSION("a", .stream = 1, .line = 1), "",
     OUTCOME_OUTDATED},
    {VERSION("a", .stream = 1, .line = 2), VERSION("b", .stream = 1, .line = 1), "a",
     OUTCOME_OUTDATED},
    {VERSION("a"), VERSION("b", .flags = RECORD_KEEPS_TITLE), "a", OUTCOME_REPLACED},
    {VERSION("a", .flags = LIVE), VERSION("b"), "a", OUTCOME_OUTDATED},
    {VERSION("a", .flags = LIVE), VERSION("b", .updated = 1), "b", OUTCOME_REPLACED},
    {VERSION("a", .flags = LIVE), VERSION("b", .flags = LIVE), "b", OUTCOME_REPLACED},
    {VERSION("a", .flags = LIVE), VERSION("a", .flags = GONE), "", OUTCOME_DELETED},
    {VERSION("a"), VERSION("b", .flags = LIVE), "b", OUTCOME_REPLACED},
    {VERSION("a"), VERSION("b", .updated = 1, .flags = FIRST), "a", OUTCOME_OUTDATED},
    {VERSION("a"), VERSION("a", .flags = FIRST | GONE), "", OUTCOME_DELETED},
    {VERSION("a"), VERSION("b", .after = 1), "a|b", OUTCOME_ADDED},
    {VERSION("a"), VERSION("b", .source = "other"), "a|b", OUTCOME_ADDED},
    {VERSION("a", .id = "7"), VERSION("b", .id = "7", .time = SEPTEMBER), "b", OUTCOME_REPLACED},
    {VERSION("a", .id = "7", .time = NOVEMBER), VERSION("a", .id = "7", .flags = GONE), "",
     OUTCOME_DELETED},
};

static void note_outcome(void *outcomes, uint64_t arrival, Outcome outcome)
{
    ((Outcome *)outcomes)[arrival] = outcome;
}

/* Deals the stories out to several builders, as workers take them. */
static void apply_dealt(Store *store, const Story *stories, size_t count, size_t builders,
                        Outcome *outcomes)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(SealedSegment));
    g_autoptr(SegmentBuilder) builder = segment_builder_new();
    for (size_t hand = builders; hand-- > 0;) {
        for (size_t i = hand; i < count; i += builders) {
            g_autofree Record *record = story_record(&stories[i]);
            segment_builder_add(builder, record, i);
        }
        GArray *sealed = segment_builder_seal(builder);
        g_array_append_vals(segments, sealed->data, sealed->len);
        g_ptr_array_add(owners, sealed);
    }
    StoreRound round = {.segments = segments, .count = note_outcome, .context = outcomes};
    assert_true(store_apply(store, &round, NULL));
}

typedef enum {
    IN_ONE_SEGMENT,
    IN_ONE_ROUND,
    IN_TWO_ROUNDS,
    ACROSS_A_MERGE_AND_RESTART,
    MEETINGS,
} Meeting;

static void two_versions_are_decided_alike_wherever_they_meet(NO_STATE)
{
    for (size_t i = 0; i < G_N_ELEMENTS(DUELS) * MEETINGS; i++) {
        Meeting meeting = i % MEETINGS;
        Story pair[] = {DUELS[i / MEETINGS].first, DUELS[i / MEETINGS].second};
        Outcome outcomes[2];
        char *directory = scratch_new();
        Store *store = open_store(directory);
        if (meeting < IN_TWO_ROUNDS)
            apply_dealt(store, pair, 2, meeting == IN_ONE_SEGMENT ? 1 : 2, outcomes);
        else
            apply_dealt(store, pair, 1, 1, outcomes);
        if (meeting == ACROSS_A_MERGE_AND_RESTART) {
            stories_apply(store, STORIES({.url = "unseen", .flags = GONE}));
            compact_store(store);
            store_free(store);
            store = open_store(directory);
        }
        if (meeting >= IN_TWO_ROUNDS)
            apply_dealt(store, pair + 1, 1, 1, outcomes + 1);
        assert_visible(store, DUELS[i / MEETINGS].stands);
        assert_int_equal(outcomes[1], DUELS[i / MEETINGS].outcome);
        store_free(store);
        scratch_remove(directory);
    }
}

static void backfill_does_not_undo_what_the_stream_has_confirmed(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    Outcome outcomes[3];
    apply_dealt(store, STORIES(VERSION("a"), VERSION("a", .flags = LIVE), VERSION("b")), 1,
                outcomes);
    assert_visible(store, "a");
    assert_int_equal(outcomes[1], OUTCOME_UNCHANGED);
}

static void a_tombstone_lasts_until_its_month_is_pruned(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES(VERSION("a", .flags = GONE)));
    stories_apply(store, STORIES({.title = "other"}));
    compact_store(store);
    stories_apply(store, STORIES(VERSION("a")));
    assert_visible(store, "other");
    assert_true(store_prune(store, time_of(NOVEMBER), &(PruneReport){0}, NULL));
    stories_apply(store, STORIES(VERSION("a")));
    assert_visible(store, "a");
}

static void a_merge_keeps_the_deletions_that_land_while_it_runs(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES(VERSION("old"), {.title = "kept"}));
    stories_apply(store, STORIES({.title = "withdrawn"}, {.title = "also kept"}));
    g_autoptr(Merge) merge = merge_plan(store, (MergeSearch){MERGE_FULL, INT64_MIN, 0});
    assert_true(merge_run(merge, NULL));
    stories_apply(store, STORIES(VERSION("new"), {.title = "withdrawn", .flags = GONE}));
    merge_finish(merge, store);
    assert_int_equal(store_statistics(store).merges, 1);
    assert_visible(store, "also kept|kept|new");
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_versions_are_decided_alike_wherever_they_meet),
        DIRECTORY_TEST(backfill_does_not_undo_what_the_stream_has_confirmed),
        DIRECTORY_TEST(a_tombstone_lasts_until_its_month_is_pruned),
        DIRECTORY_TEST(a_merge_keeps_the_deletions_that_land_while_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
