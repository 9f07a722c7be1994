/* Whatever the disk does, the outcome is the right answer or an error that names the file. */
#include "index/store/check.h"
#include "index/store/maintenance.h"
#include "index/store/manifest.h"
#include "index/store/reader.h"
#include "index/store/side_file.h"
#include "index/time/calendar.h"
#include "tests/support/stores.h"

#include <errno.h>
#include <unistd.h>

/* A short life of a store. The position "step" says which step a manifest covers. */
static const char *const AFTER_STEP[] = {"", "a|b|old", "b|c|new", "b|c|d|new", "c|d|new"};
enum {
    STEP_WITH_REJECT = 2,
    STEP_COMPACT = 3,
    STEP_PRUNE = 4,
    LAST_STEP = 4
};

static void apply_step(Store *store, int step)
{
    g_auto(Rejects) rejects = {0};
    if (step == 1) {
        stories_apply(store, STORIES({.title = "a"}, {.title = "b", .time = SEPTEMBER},
                                     {.title = "old", .url = "u"}));
    } else if (step == STEP_WITH_REJECT) {
        stories_apply(store,
                      STORIES({.title = "a", .flags = RECORD_WITHDRAWN},
                              {.title = "c", .time = NOVEMBER}, {.title = "new", .url = "u"}));
        rejects_add(&rejects, &(Reject){"json", "cut", "line 7", slice_of("{")});
    } else if (step == STEP_COMPACT) {
        stories_apply(store, STORIES({.title = "d", .time = NOVEMBER}));
    }
    json_auto_t *positions = json_pack("{s:i}", "step", MIN(step, STEP_COMPACT));
    assert_true(
        store_apply(store, &(StoreRound){.positions = positions, .rejects = &rejects}, NULL));
}

static bool commit_step(Store *store, int step, GError **error)
{
    if (step == STEP_COMPACT)
        return store_compact(store, &(CompactReport){0}, error);
    if (step == STEP_PRUNE)
        return store_prune(store, time_of(STORY_DEFAULT_TIME), &(PruneReport){0}, error);
    return store_commit(store, error);
}

/* Goes on from what the directory holds. Returns the last step that was acknowledged. */
static int live(const char *directory)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(&(StoreConfig){.directory = directory}, &error);
    if (!store)
        return 0;
    int done = (int)position_in(store_visible_positions(store), "step");
    for (int step = MAX(done, 0) + 1; step <= LAST_STEP; step++) {
        apply_step(store, step);
        if (commit_step(store, step, &error))
            continue;
        assert_non_null(strstr(error->message, directory));
        bool retried = commit_step(store, step, NULL) && store_commit(store, NULL);
        assert_int_equal(retried, error->code == ERROR_DISK_FULL);
        if (!retried)
            return step - 1;
        g_clear_error(&error);
    }
    return LAST_STEP;
}

static void assert_holds_a_step(const char *directory, int acknowledged)
{
    g_autoptr(Store) store = open_store(directory);
    int step = (int)position_in(store_visible_positions(store), "step");
    step = MAX(step, 0);
    if (step == STEP_COMPACT && store_statistics(store).stories == 3)
        step = STEP_PRUNE;
    assert_true(step == acknowledged || step == acknowledged + 1);
    assert_visible(store, AFTER_STEP[step]);
    assert_true(step < STEP_WITH_REJECT || count_files(directory, "rejected/*.jsonl") > 0);
    assert_int_equal(position_in(store_reject_counts(store), "json"),
                     step < STEP_WITH_REJECT ? -1 : 1);
    assert_int_equal(count_files(directory, SEGMENT_FILES), store_statistics(store).segments);
    assert_int_equal(count_files(directory, "*/.draft*"), 0);
}

static void assert_recovers(const char *root, int acknowledged)
{
    g_autofree char *directory = g_build_filename(root, "data", NULL);
    assert_holds_a_step(directory, acknowledged);
    assert_int_equal(live(directory), LAST_STEP);
    assert_committed(directory, AFTER_STEP[LAST_STEP]);
}

/* `error_number` is 0 for the death of the process. */
static void break_each_call_in_turn(int error_number)
{
    enum {
        FEWEST_CALLS = 60
    };
    size_t nth = 0;
    for (bool struck = true; struck;) {
        char *root = scratch_new();
        g_autofree char *directory = g_build_filename(root, "data", NULL);
        faulty_disk_start(root);
        if (error_number)
            faulty_disk_fail_nth(++nth, error_number);
        else
            faulty_disk_die_at(++nth);
        int acknowledged = live(directory);
        struck = faulty_disk_has_struck();
        assert_int_equal(faulty_disk_retried_syncs(), 0);
        char *remains[] = {faulty_disk_cut_power(POWER_CUT_LOSES_ALL),
                           faulty_disk_cut_power(POWER_CUT_KEEPS_NAMES),
                           faulty_disk_cut_power(POWER_CUT_KEEPS_MANIFESTS), root};
        faulty_disk_stop();
        for (size_t i = 0; i < G_N_ELEMENTS(remains); i++) {
            if (!error_number || remains[i] == root || i == 0)
                assert_recovers(remains[i], acknowledged);
            scratch_remove(remains[i]);
        }
    }
    assert_true(nth > FEWEST_CALLS);
}

static void any_call_may_fail(NO_STATE)
{
    break_each_call_in_turn(EIO);
}

static void any_call_may_find_the_disk_full(NO_STATE)
{
    break_each_call_in_turn(ENOSPC);
}

static void the_power_may_go_before_any_call(NO_STATE)
{
    break_each_call_in_turn(0);
}

static void a_full_disk_can_be_opened_and_pruned(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    apply_step(store, 1);
    commit_store(store);
    store_free(store);
    faulty_disk_fill();
    store = open_store(*state);
    apply_step(store, 2);
    GError *error = NULL;
    assert_false(store_commit(store, &error));
    assert_failure(&error, ERROR_DISK_FULL, *state);
    assert_true(store_prune(store, time_of(STORY_DEFAULT_TIME), &(PruneReport){0}, NULL));
    assert_committed(*state, "a|old");
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
    faulty_disk_mend();
    commit_store(store);
    assert_committed(*state, "c|new");
}

static void a_side_file_is_old_or_new_after_a_power_cut(NO_STATE)
{
    for (size_t nth = 1, written = false; !written; nth++) {
        char *root = scratch_new();
        faulty_disk_start(root);
        assert_true(side_file_write(root, "watches", slice_of("old"), NULL));
        faulty_disk_die_at(nth);
        written = side_file_write(root, "watches", slice_of("new"), NULL);
        for (PowerCut cut = POWER_CUT_LOSES_ALL; cut <= POWER_CUT_KEEPS_NAMES; cut++) {
            char *remains = faulty_disk_cut_power(cut);
            g_autoptr(GBytes) found = side_file_read(remains, "watches", NULL);
            assert_true(slice_equal(slice_of_bytes(found), slice_of("new")) ||
                        (!written && slice_equal(slice_of_bytes(found), slice_of("old"))));
            scratch_remove(remains);
        }
        faulty_disk_stop();
        scratch_remove(root);
    }
}

static Store *open_filled(const char *directory)
{
    Store *store = open_store(directory);
    for (int step = 1; step <= STEP_WITH_REJECT; step++) {
        apply_step(store, step);
        set_position(store, POSITION_ARCHIVE_PREFIX "news", step);
        commit_store(store);
    }
    assert_true(side_file_write(directory, "watches", slice_of("oil"), NULL));
    return store;
}

static const Damage *only_damage(const CheckReport *report, const char *path)
{
    assert_non_null(report);
    assert_int_equal(report->damage->len, 1);
    const Damage *damage = &g_array_index(report->damage, Damage, 0);
    assert_string_equal(damage->path, path);
    assert_non_null(strstr(damage->problem, path));
    return damage;
}

static void assert_noticed(const char *directory, const char *path)
{
    GError *error = NULL;
    g_autofree char *titles = committed_titles(directory, &error);
    if (titles)
        assert_string_equal(titles, AFTER_STEP[STEP_WITH_REJECT]);
    else
        assert_failure(&error, ERROR_DAMAGED, path);
    g_autoptr(CheckReport) report = store_check(directory, NULL);
    only_damage(report, path);
}

static void assert_undamaged(const char *directory)
{
    g_autoptr(CheckReport) report = store_check(directory, NULL);
    assert_int_equal(report->damage->len, 0);
}

static void any_byte_of_any_file_may_be_flipped_or_cut(void **state)
{
    static const struct {
        const char *pattern;
        size_t stride;
    } kinds[] = {{"manifests/0*", 1}, {"state/watches", 1}, {"2023-09/*", 5}};
    store_free(open_filled(*state));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *path = find_file(*state, kinds[i].pattern);
        g_autofree char *contents = NULL;
        size_t size;
        assert_true(g_file_get_contents(path, &contents, &size, NULL));
        for (size_t offset = 0; offset < size; offset += kinds[i].stride) {
            file_flip(path, offset);
            assert_noticed(*state, path);
            file_flip(path, offset);
        }
        for (size_t length = size; length >= kinds[i].stride;) {
            length -= kinds[i].stride;
            assert_int_equal(truncate(path, (off_t)length), 0);
            assert_noticed(*state, path);
        }
        assert_true(g_file_set_contents(path, contents, (gssize)size, NULL));
        assert_undamaged(*state);
    }
}

static void a_missing_or_swapped_segment_is_damage(void **state)
{
    store_free(open_filled(*state));
    g_autofree char *path = find_file(*state, "2023-09/*");
    g_autofree char *other = find_file(*state, "2023-11/*");
    assert_int_equal(unlink(path), 0);
    assert_noticed(*state, path);
    assert_int_equal(link(other, path), 0);
    assert_noticed(*state, path);
}

static void check_repair_of_a_segment(const char *directory, bool running)
{
    g_autoptr(Store) store = open_filled(directory);
    if (!running)
        g_clear_pointer(&store, store_free);
    g_autofree char *path = find_file(directory, "2023-09/*");
    file_flip(path, disk_size(path) / 2);
    g_autoptr(CheckReport) report = store_repair(directory, store, NULL);
    const Damage *damage = only_damage(report, path);
    assert_int_equal(damage->from, time_of(SEPTEMBER));
    assert_int_equal(damage->to, time_of(SEPTEMBER) + HOUR_MS);
    assert_int_equal(damage->stories, 1);
    assert_int_equal(count_files(directory, "damaged/2023-09-*"), 1);
    assert_undamaged(directory);

    store = running ? store : open_store(directory);
    assert_visible(store, "c|new");
    assert_int_equal(position_in(store_visible_positions(store), POSITION_ARCHIVE_PREFIX "news"),
                     -1);
    assert_int_equal(position_in(store_visible_positions(store), "step"), STEP_WITH_REJECT);
    apply_step(store, 1);
    apply_step(store, 2);
    commit_store(store);
    assert_committed(directory, AFTER_STEP[STEP_WITH_REJECT]);
}

static void a_replay_refills_what_repair_set_aside(void **state)
{
    check_repair_of_a_segment(*state, false);
}

static void a_running_store_is_repaired_too(void **state)
{
    check_repair_of_a_segment(*state, true);
}

static void a_lost_manifest_sweeps_nothing_and_is_rebuilt(void **state)
{
    store_free(open_filled(*state));
    for (int missing = false; missing <= true; missing++) {
        g_autofree char *path = find_file(*state, "manifests/0*");
        if (missing)
            assert_int_equal(unlink(path), 0);
        else
            file_flip(path, 0);
        GError *error = NULL;
        assert_null(store_open(&(StoreConfig){.directory = *state}, &error));
        assert_failure(&error, ERROR_DAMAGED, MANIFEST_FOLDER);
        g_autoptr(CheckReport) report = store_repair(*state, NULL, NULL);
        assert_int_equal(report->damage->len, 1);
        assert_committed(*state, AFTER_STEP[STEP_WITH_REJECT]);
    }
}

static void a_running_store_mends_manifest_segment_and_side_file_at_once(void **state)
{
    g_autoptr(Store) store = open_filled(*state);
    const char *const patterns[] = {"manifests/0*", "state/watches", "2023-09/*"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autofree char *path = find_file(*state, patterns[i]);
        file_flip(path, disk_size(path) / 2);
    }
    g_autoptr(CheckReport) report = store_repair(*state, store, NULL);
    assert_int_equal(report->damage->len, G_N_ELEMENTS(patterns));
    assert_int_equal(count_files(*state, "damaged/*"), G_N_ELEMENTS(patterns));
    assert_undamaged(*state);
    assert_committed(*state, "c|new");
}

static void damage_is_never_merged_backed_up_or_taken_for_absence(void **state)
{
    g_autoptr(Store) store = open_filled(*state);
    stories_apply(store, STORIES({.title = "e", .time = SEPTEMBER}));
    g_autofree char *path = find_file(*state, "2023-09/*");
    file_flip(path, disk_size(path) / 2);
    GError *error = NULL;
    g_autofree char *backup = g_build_filename(*state, "backup", NULL);
    assert_false(store_backup(store, backup, &(BackupReport){0}, &error));
    assert_failure(&error, ERROR_DAMAGED, path);
    assert_false(store_compact(store, &(CompactReport){0}, &error));
    assert_failure(&error, ERROR_DAMAGED, path);
    g_autoptr(GArray) again = stories_seal(STORIES({.title = "b", .time = SEPTEMBER}));
    assert_false(store_apply(store, &(StoreRound){.segments = again}, &error));
    assert_failure(&error, ERROR_DAMAGED, path);
    stories_apply(store, STORIES({.title = "another month still works"}));
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_may_fail),
        cmocka_unit_test(any_call_may_find_the_disk_full),
        cmocka_unit_test(the_power_may_go_before_any_call),
        DIRECTORY_TEST(a_full_disk_can_be_opened_and_pruned),
        cmocka_unit_test(a_side_file_is_old_or_new_after_a_power_cut),
        DIRECTORY_TEST(any_byte_of_any_file_may_be_flipped_or_cut),
        DIRECTORY_TEST(a_missing_or_swapped_segment_is_damage),
        DIRECTORY_TEST(a_replay_refills_what_repair_set_aside),
        DIRECTORY_TEST(a_running_store_is_repaired_too),
        DIRECTORY_TEST(a_lost_manifest_sweeps_nothing_and_is_rebuilt),
        DIRECTORY_TEST(a_running_store_mends_manifest_segment_and_side_file_at_once),
        DIRECTORY_TEST(damage_is_never_merged_backed_up_or_taken_for_absence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
