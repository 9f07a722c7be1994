/* Ownership, commits, merges and maintenance. */
#include "index/limits.h"
#include "index/store/check.h"
#include "index/store/envelope.h"
#include "index/store/limits.h"
#include "index/store/maintenance.h"
#include "index/store/merge.h"
#include "index/store/reader.h"
#include "index/store/side_file.h"
#include "index/store/volume.h"
#include "index/time/calendar.h"
#include "tests/support/stores.h"

#include <sys/resource.h>
#include <unistd.h>

static Store *open_shared(const char *directory)
{
    Store *store = store_open(&(StoreConfig){.directory = directory, .shared = true}, NULL);
    assert_non_null(store);
    return store;
}

static void add_and_commit(Store *store, const char *title)
{
    stories_apply(store, STORIES({.title = title}));
    commit_store(store);
}

static void stories_and_positions_become_durable_together(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.title = "a"}, {.title = "late", .time = SEPTEMBER}));
    set_position(store, "topic", 2);
    assert_int_equal(position_in(store_visible_positions(store), "topic"), 2);
    assert_int_equal(position_in(store_committed_positions(store), "topic"), -1);
    assert_committed(*state, "");
    commit_store(store);
    assert_int_equal(position_in(store_committed_positions(store), "topic"), 2);
    assert_int_equal(store_statistics(store).window_bytes, 0);
    assert_int_equal(count_files(*state, "2023-09/*.segment"), 1);
    assert_int_equal(count_files(*state, "2023-10/*.segment"), 1);
    stories_apply(store, STORIES({.title = "lost"}));
    set_position(store, "topic", 3);
    store_free(store);

    store = open_store(*state);
    assert_visible(store, "a|late");
    assert_int_equal(position_in(store_visible_positions(store), "topic"), 2);
    json_auto_t *removal = json_pack("{s:n}", "topic");
    assert_true(store_apply(store, &(StoreRound){.positions = removal}, NULL));
    assert_int_equal(position_in(store_visible_positions(store), "topic"), -1);
}

static void a_directory_has_one_writer_and_one_kind(void **state)
{
    GError *error = NULL;
    assert_null(store_read(*state, INT64_MIN, INT64_MAX, &error));
    assert_failure(&error, ERROR_NOT_FOUND, *state);
    g_autoptr(Store) store = open_store(*state);
    assert_null(store_open(&(StoreConfig){.directory = *state}, &error));
    assert_failure(&error, ERROR_UNAVAILABLE, "another tidings process");
    assert_true(store_set_corpus(store, CORPUS_NGRAMS, NULL));
    add_and_commit(store, "a");
    store_free(store);
    store = open_store(*state);
    assert_false(store_set_corpus(store, CORPUS_STORIES, &error));
    assert_failure(&error, ERROR_USAGE, "holds n-grams");
}

static void a_frozen_owner_is_fenced_even_if_its_number_is_free_again(void **state)
{
    g_autoptr(Store) frozen = open_store(*state);
    add_and_commit(frozen, "a");
    add_and_commit(frozen, "b");
    compact_store(frozen);
    g_autoptr(Store) successor = open_shared(*state);
    add_and_commit(successor, "c");
    add_and_commit(successor, "d");
    g_autofree char *next = manifest_path(*state, store_statistics(frozen).manifest + 1);
    assert_false(g_file_test(next, G_FILE_TEST_EXISTS));

    GError *error = NULL;
    set_position(frozen, "topic", 1);
    assert_false(store_prune(frozen, time_of(NOVEMBER), &(PruneReport){0}, &error));
    assert_failure(&error, ERROR_FENCED, "taken over");
    assert_false(store_commit(frozen, &error));
    assert_failure(&error, ERROR_FENCED, "taken over");
    assert_int_equal(position_in(store_committed_positions(frozen), "topic"), -1);
    assert_committed(*state, "a|b|c|d");
    add_and_commit(successor, "e");
}

static void a_new_owner_fences_the_old_one_before_it_takes_anything_in(void **state)
{
    g_autoptr(Store) old = open_shared(*state);
    g_autoptr(Store) successor = open_shared(*state);
    GError *error = NULL;
    stories_apply(old, STORIES({.title = "stale"}));
    assert_false(store_commit(old, &error));
    assert_failure(&error, ERROR_FENCED, "taken over");
    add_and_commit(successor, "fresh");
    assert_committed(*state, "fresh");
    assert_int_equal(count_files(*state, SEGMENT_FILES), 2);
    store_free(open_store(*state));
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
}

static void take_over_and_add(void *directory)
{
    g_autoptr(Store) store = open_shared(directory);
    add_and_commit(store, "successor");
}

static void an_owner_frozen_before_its_sweep_spares_its_successors_files(void **state)
{
    faulty_disk_before(DISK_WRITE, "reserve", take_over_and_add, *state);
    store_free(open_shared(*state));
    assert_committed(*state, "successor");
}

static void add_one(void *store)
{
    add_and_commit(store, "last word");
}

static void a_new_owner_that_loses_the_race_takes_the_winners_commit(void **state)
{
    g_autoptr(Store) old = open_shared(*state);
    faulty_disk_before(DISK_LINK, "manifests", add_one, old);
    g_autoptr(Store) successor = open_shared(*state);
    assert_visible(successor, "last word");
}

static void compact_it(void *store)
{
    compact_store(store);
}

static void a_reader_outlives_a_sweep_and_sweeps_nothing(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    add_and_commit(store, "a");
    add_and_commit(store, "b");
    g_autoptr(Snapshot) held = store_snapshot(store);
    faulty_disk_before(DISK_READ, ".segment", compact_it, store);
    assert_committed(*state, "a|b");
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
    g_autofree char *titles = snapshot_titles(held, NULL);
    assert_string_equal(titles, "a|b");

    faulty_disk_die_at(1);
    assert_committed(*state, "a|b");
    assert_false(faulty_disk_has_struck());
}

static void there_may_be_more_segments_than_descriptors(NO_STATE)
{
    enum {
        DESCRIPTORS = 40,
        MONTHS = 200,
        MONTH_DAYS = 31
    };
    char *directory = scratch_new();
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, usual.rlim_max}), 0);
    Story stories[MONTHS];
    for (int i = 0; i < MONTHS; i++)
        stories[i] = (Story){.title = "x", .after = -i * MONTH_DAYS * DAY_MS};
    g_autoptr(Store) store = open_store(directory);
    stories_apply(store, stories, MONTHS);
    commit_store(store);
    g_autoptr(StoreView) all = store_read(directory, INT64_MIN, INT64_MAX, NULL);
    int64_t newest = time_of(STORY_DEFAULT_TIME);
    g_autoptr(StoreView) one = store_read(directory, newest, newest + 1, NULL);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(all->snapshot->part_count, MONTHS);
    assert_int_equal(one->snapshot->part_count, 1);
    scratch_remove(directory);
}

static void a_newer_format_is_refused_by_name_and_left_alone(void **state)
{
    store_free(open_store(*state));
    g_autofree char *path = manifest_path(*state, 2);
    g_autoptr(GBytes) file = envelope_seal("manifest", FORMAT_VERSION + 1, slice_of("?"));
    assert_true(
        g_file_set_contents(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL));
    GError *error = NULL;
    g_autofree char *message =
        g_strdup_printf("0000000002 has format version %d", FORMAT_VERSION + 1);
    assert_null(store_open(&(StoreConfig){.directory = *state}, &error));
    assert_failure(&error, ERROR_FAILED, message);
    assert_null(store_read(*state, INT64_MIN, INT64_MAX, &error));
    assert_failure(&error, ERROR_FAILED, message);
    assert_null(store_repair(*state, NULL, &error));
    assert_failure(&error, ERROR_FAILED, message);
    assert_int_equal(count_files(*state, "manifests/0*"), 2);
}

static void prune_drops_whole_months_and_forgets_archives(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.title = "old", .time = SEPTEMBER}, {.title = "kept"}));
    set_position(store, POSITION_ARCHIVE_PREFIX "a", 1);
    set_position(store, "topic", 1);
    commit_store(store);
    stories_apply(store, STORIES({.title = "old, in memory", .time = SEPTEMBER}));
    PruneReport report;
    assert_true(store_prune(store, time_of("2023-10-20T00:00:00Z"), &report, NULL));
    assert_int_equal(report.before, time_of("2023-10-01T00:00:00Z"));
    assert_int_equal(report.months, 1);
    assert_int_equal(report.stories, 2);
    assert_visible(store, "kept");
    assert_committed(*state, "kept");
    assert_int_equal(count_files(*state, "2023-09"), 0);
    assert_int_equal(position_in(store_committed_positions(store), POSITION_ARCHIVE_PREFIX "a"),
                     -1);
    assert_int_equal(position_in(store_committed_positions(store), "topic"), 1);
}

static void compact_leaves_a_file_a_month_without_replaced_stories(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    stories_apply(store, STORIES({.url = "u", .title = "a", .time = SEPTEMBER},
                                 {.url = "u", .title = "b", .time = SEPTEMBER}));
    add_and_commit(store, "c");
    add_and_commit(store, "d");
    CompactReport report;
    assert_true(store_compact(store, &report, NULL));
    assert_int_equal(report.segments_before, 3);
    assert_int_equal(count_files(*state, SEGMENT_FILES), 2);
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autoptr(GArray) months = volume_by_month(snapshot);
    assert_int_equal(g_array_index(months, Volume, 0).hidden, 0);
    assert_int_equal(g_array_index(months, Volume, 1).stories, 2);
    assert_committed(*state, "b|c|d");
}

static void a_backup_restores_window_positions_and_side_files(void **state)
{
    g_autofree char *directory = g_build_filename(*state, "data", NULL);
    g_autofree char *backup = g_build_filename(*state, "new", "backup", NULL);
    g_autoptr(Store) store = open_store(directory);
    stories_apply(store, STORIES({.url = "u", .title = "old"}, {.title = "gone"}, {.title = "a"}));
    commit_store(store);
    stories_apply(
        store, STORIES({.url = "u", .title = "new"}, {.title = "gone", .flags = RECORD_WITHDRAWN}));
    set_position(store, "topic", 5);
    assert_true(side_file_write(directory, "watches", slice_of("oil"), NULL));
    BackupReport report;
    assert_true(store_backup(store, backup, &report, NULL));
    assert_int_equal(report.stories, 2);
    GError *error = NULL;
    assert_false(store_backup(store, backup, &report, &error));
    assert_failure(&error, ERROR_USAGE, "not empty");

    char *remains = faulty_disk_cut_power(POWER_CUT_LOSES_ALL);
    g_autofree char *copy = g_build_filename(remains, "new", "backup", NULL);
    g_autoptr(Store) restored = open_store(copy);
    stories_apply(restored, STORIES({.title = "gone"}));
    assert_visible(restored, "a|new");
    assert_int_equal(position_in(store_visible_positions(restored), "topic"), 5);
    g_autoptr(GBytes) watches = side_file_read(copy, "watches", NULL);
    assert_true(slice_equal(slice_of_bytes(watches), slice_of("oil")));
    scratch_remove(remains);
}

static void merges_are_bounded_and_worth_their_writing(NO_STATE)
{
    enum {
        K = 1 << 10,
        M = 1 << 20,
        BOUND = 64 * M,
        MOST = 200
    };
    static const struct {
        MergeMode mode;
        size_t count, bytes; /* so many of one size */
        uint32_t forms;
        size_t other_bytes; /* and perhaps one more */
        size_t chosen;
    } cases[] = {
        {MERGE_TIERS, 7, 40 * K, 1, 4 * M, 0},
        {MERGE_TIERS, 8, 40 * K, 1, 4 * M, 8},
        {MERGE_BULK, 31, M, 1, 0, 0},
        {MERGE_BULK, 100, M, 1, 0, 64},
        {MERGE_BULK, 100, 30 * M, 1, 0, 0},
        {MERGE_CROWDED, 100, 30 * M, 1, 0, 2},
        {MERGE_FULL, 5, M, LIMIT_SEGMENT_FORMS / 3, 0, 3},
        {MERGE_FULL, 2, K, 1, 50 * M, 3},
        {MERGE_QUIET, 2, K, 1, 50 * M, 2},
        {MERGE_QUIET, 1, K, 1, 50 * M, 0},
        {MERGE_QUIET, 1, K, 1, 3 * M, 2},
        {MERGE_QUIET, 1, 10 * M, 1, 50 * M, 2},
        {MERGE_UNWRITTEN, 3, K, 1, 30 * M, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MergeCandidate candidates[MOST];
        size_t count = 0;
        if (cases[i].other_bytes)
            candidates[count++] = (MergeCandidate){.bytes = cases[i].other_bytes};
        for (size_t j = 0; j < cases[i].count; j++)
            candidates[count++] =
                (MergeCandidate){.bytes = cases[i].bytes, .forms = cases[i].forms};
        assert_int_equal(merge_policy_choose(cases[i].mode, candidates, count, BOUND).count,
                         cases[i].chosen);
    }
}

static void note_titles(void *seen, Snapshot *snapshot)
{
    g_autofree char *titles = snapshot_titles(snapshot, NULL);
    g_string_append_printf(seen, "[%s]", titles);
}

static void a_follower_never_sees_half_a_replacement(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    g_autoptr(GString) seen = g_string_new(NULL);
    store_follow(store, note_titles, seen);
    stories_apply(store, STORIES({.id = "1", .title = "a"}));
    stories_apply(store, STORIES({.id = "1", .title = "b", .time = SEPTEMBER}));
    assert_true(store_prune(store, time_of(NOVEMBER), &(PruneReport){0}, NULL));
    store_follow(store, NULL, NULL);
    stories_apply(store, STORIES({.title = "unseen"}));
    assert_string_equal(seen->str, "[][a][b][][]");
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(stories_and_positions_become_durable_together),
        DIRECTORY_TEST(a_directory_has_one_writer_and_one_kind),
        DIRECTORY_TEST(a_frozen_owner_is_fenced_even_if_its_number_is_free_again),
        DIRECTORY_TEST(a_new_owner_fences_the_old_one_before_it_takes_anything_in),
        DIRECTORY_TEST(an_owner_frozen_before_its_sweep_spares_its_successors_files),
        DIRECTORY_TEST(a_new_owner_that_loses_the_race_takes_the_winners_commit),
        DIRECTORY_TEST(a_reader_outlives_a_sweep_and_sweeps_nothing),
        cmocka_unit_test(there_may_be_more_segments_than_descriptors),
        DIRECTORY_TEST(a_newer_format_is_refused_by_name_and_left_alone),
        DIRECTORY_TEST(prune_drops_whole_months_and_forgets_archives),
        DIRECTORY_TEST(compact_leaves_a_file_a_month_without_replaced_stories),
        DIRECTORY_TEST(a_backup_restores_window_positions_and_side_files),
        cmocka_unit_test(merges_are_bounded_and_worth_their_writing),
        DIRECTORY_TEST(a_follower_never_sees_half_a_replacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
