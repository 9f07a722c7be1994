#include "tests/support/stores.h"

#include "index/store/maintenance.h"
#include "index/store/reader.h"

#include <unistd.h>

int directory_set_up(void **state)
{
    *state = scratch_new();
    faulty_disk_start(*state);
    return 0;
}

int directory_tear_down(void **state)
{
    faulty_disk_stop();
    scratch_remove(*state);
    return 0;
}

void scratch_prefer_memory(void)
{
    if (access("/dev/shm", W_OK) == 0)
        g_setenv("TMPDIR", "/dev/shm", false);
}

Store *open_store(const char *directory)
{
    g_autoptr(GError) error = NULL;
    Store *store = store_open(&(StoreConfig){.directory = directory}, &error);
    if (!store)
        fail_msg("%s", error->message);
    return store;
}

void commit_store(Store *store)
{
    g_autoptr(GError) error = NULL;
    if (!store_commit(store, &error))
        fail_msg("%s", error->message);
}

void compact_store(Store *store)
{
    assert_true(store_compact(store, &(CompactReport){0}, NULL));
}

void set_position(Store *store, const char *key, json_int_t value)
{
    json_auto_t *positions = json_pack("{s:I}", key, value);
    assert_true(store_apply(store, &(StoreRound){.positions = positions}, NULL));
}

json_int_t position_in(json_t *positions, const char *key)
{
    const json_t *position = json_object_get(positions, key);
    json_int_t value = position ? json_integer_value(position) : -1;
    json_decref(positions);
    return value;
}

char *committed_titles(const char *directory, GError **error)
{
    g_autoptr(StoreView) view = store_read(directory, INT64_MIN, INT64_MAX, error);
    return view ? snapshot_titles(view->snapshot, error) : NULL;
}

void assert_visible(Store *store, const char *titles)
{
    g_autoptr(Snapshot) snapshot = store_snapshot(store);
    g_autofree char *found = snapshot_titles(snapshot, NULL);
    assert_non_null(found);
    assert_string_equal(found, titles);
}

void assert_committed(const char *directory, const char *titles)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *found = committed_titles(directory, &error);
    assert_string_equal(found ? found : error->message, titles);
}

void assert_failure(GError **error, ErrorCode code, const char *needle)
{
    assert_non_null(*error);
    if ((*error)->code != (int)code || !strstr((*error)->message, needle))
        fail_msg("wanted code %d and \"%s\", got %d: %s", code, needle, (*error)->code,
                 (*error)->message);
    g_clear_error(error);
}

size_t count_files(const char *directory, const char *pattern)
{
    g_autoptr(GPtrArray) paths = files_matching(directory, pattern);
    return paths->len;
}

char *find_file(const char *directory, const char *pattern)
{
    g_autoptr(GPtrArray) paths = files_matching(directory, pattern);
    assert_int_not_equal(paths->len, 0);
    return g_strdup(paths->pdata[0]);
}
