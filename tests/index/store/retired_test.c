#include "index/store/retired.h"

#include "index/store/lease.h"
#include "index/store/limits.h"
#include "tests/support/stores.h"

#include <unistd.h>
#include <utime.h>

static char *make_file(const char *directory, const char *folder_name, const char *name)
{
    g_autofree char *folder = g_build_filename(directory, folder_name, NULL);
    char *path = g_build_filename(folder, name, NULL);
    assert_true(disk_make_folder(folder, NULL) && disk_touch(path));
    return path;
}

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static RetiredFiles *retire(const char *directory, const char *path)
{
    g_autofree char *leases = g_build_filename(directory, LEASE_FOLDER, NULL);
    RetiredFiles *retired = retired_files_new(leases, true);
    retired_files_add(retired, path);
    retired_files_sweep(retired, 0, 0);
    assert_true(exists(path));
    return retired;
}

static void a_file_waits_for_earlier_leases_but_not_for_later_ones(void **state)
{
    g_autofree char *segment = make_file(*state, "2023-10", "old");
    g_autofree char *earlier = make_file(*state, LEASE_FOLDER, "earlier" LEASE_SUFFIX);
    g_autoptr(RetiredFiles) retired = retire(*state, segment);
    g_free(make_file(*state, LEASE_FOLDER, "later" LEASE_SUFFIX));
    retired_files_sweep(retired, 0, G_TIME_SPAN_HOUR);
    assert_true(exists(segment));
    assert_int_equal(unlink(earlier), 0);
    retired_files_sweep(retired, 0, G_TIME_SPAN_HOUR);
    assert_false(exists(segment));
}

static void the_lease_of_a_dead_process_lapses(void **state)
{
    g_autofree char *segment = make_file(*state, "2023-10", "old");
    g_autofree char *lease = make_file(*state, LEASE_FOLDER, "dead" LEASE_SUFFIX);
    g_autoptr(RetiredFiles) retired = retire(*state, segment);
    assert_int_equal(utime(lease, &(struct utimbuf){1, 1}), 0);
    retired_files_sweep(retired, 0, LIMIT_RETIRED_SHORTEST);
    assert_false(exists(segment) || exists(lease));
}

static void the_wait_is_bounded_in_time_and_space(void **state)
{
    static const struct {
        off_t bytes;
        uint64_t live_bytes;
        int64_t wait;
    } cases[] = {
        {1, 0, LIMIT_RETIRED_LONGEST},
        {LIMIT_RETIRED_BYTES + 1, 0, LIMIT_RETIRED_CROWDED_AFTER},
        {LIMIT_RETIRED_BYTES + 1, LIMIT_RETIRED_BYTES + 1, LIMIT_RETIRED_LONGEST},
    };
    g_free(make_file(*state, LEASE_FOLDER, "hanging" LEASE_SUFFIX));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *segment = make_file(*state, "2023-10", "old");
        assert_int_equal(truncate(segment, cases[i].bytes), 0);
        g_autoptr(RetiredFiles) retired = retire(*state, segment);
        retired_files_sweep(retired, cases[i].live_bytes, cases[i].wait - 1);
        assert_true(exists(segment));
        retired_files_sweep(retired, cases[i].live_bytes, cases[i].wait);
        assert_false(exists(segment));
    }
}

static void the_next_owner_goes_on_waiting(void **state)
{
    g_autofree char *leases = g_build_filename(*state, LEASE_FOLDER, NULL);
    g_autofree char *lease = make_file(*state, LEASE_FOLDER, "reader" LEASE_SUFFIX);
    const StoreConfig config = {.directory = *state, .leases = leases};
    g_autoptr(Store) store = store_open(&config, NULL);
    for (int i = 0; i < 2; i++) {
        stories_apply(store, STORIES({.title = "a", .after = i}));
        commit_store(store);
    }
    compact_store(store);
    store_free(store);
    store = store_open(&config, NULL);
    assert_int_equal(count_files(*state, SEGMENT_FILES), 3);
    assert_int_equal(unlink(lease), 0);
    commit_store(store);
    assert_int_equal(count_files(*state, SEGMENT_FILES), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(a_file_waits_for_earlier_leases_but_not_for_later_ones),
        DIRECTORY_TEST(the_lease_of_a_dead_process_lapses),
        DIRECTORY_TEST(the_wait_is_bounded_in_time_and_space),
        DIRECTORY_TEST(the_next_owner_goes_on_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
