#include "index/store/limits.h"
#include "index/store/reader.h"
#include "tests/support/stores.h"

#include <unistd.h>

#define REJECTED_FILES "rejected/*.jsonl"

static void reject(Store *store, Slice record)
{
    g_auto(Rejects) rejects = {0};
    rejects_add(&rejects, &(Reject){"json", "it is cut \xff", "news/3@17", record});
    assert_true(store_apply(store, &(StoreRound){.rejects = &rejects}, NULL));
}

static void reject_and_commit(Store *store, const char *record)
{
    reject(store, slice_of(record));
    commit_store(store);
}

/* The lines of all the files, in a new array. */
static GPtrArray *read_lines(const char *directory)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = files_matching(directory, REJECTED_FILES);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *text = NULL;
        assert_true(g_file_get_contents(files->pdata[i], &text, NULL, NULL));
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (char **line = lines; *line && **line; line++)
            g_ptr_array_add(all, g_strdup(*line));
    }
    return all;
}

static void assert_records(const char *directory, const char *expected)
{
    g_autoptr(GPtrArray) lines = read_lines(directory);
    g_autoptr(GString) records = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_autoptr(GBytes) record = rejected_unwrap(slice_of(lines->pdata[i]));
        g_string_append_len(records, slice_of_bytes(record).data, (gssize)g_bytes_get_size(record));
    }
    assert_string_equal(records->str, expected);
}

/* Writes a file into rejected/ that seems to have `size` bytes, and returns its path. */
static char *plant_file(const char *directory, const char *name, off_t size)
{
    g_autofree char *folder = g_build_filename(directory, REJECTED_FOLDER, NULL);
    char *path = g_build_filename(folder, name, NULL);
    assert_true(disk_make_folder(folder, NULL) && g_file_set_contents(path, "", 0, NULL));
    assert_int_equal(truncate(path, size), 0);
    return path;
}

static void rejects_come_back_byte_for_byte(void **state)
{
    const Slice records[] = {slice_of("{\"title\":\"é\n"), {"a\0b", 3}, slice_of("\xff\xfe"), {0}};
    g_autoptr(Store) store = open_store(*state);
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        reject(store, records[i]);
        commit_store(store);
        g_autoptr(GPtrArray) lines = read_lines(*state);
        assert_non_null(strstr(lines->pdata[i], "news/3@17"));
        assert_non_null(strstr(lines->pdata[i], "it is cut"));
        g_autoptr(GBytes) record = rejected_unwrap(slice_of(lines->pdata[i]));
        assert_true(slice_equal(slice_of_bytes(record), records[i]));
    }
    assert_null(rejected_unwrap(slice_of("{\"rejected\":true,\"title\":\"a story\"}")));
    g_autoptr(StoreView) view = store_read(*state, 0, 0, NULL);
    assert_int_equal(position_in(json_incref(view->reject_counts), "json"), G_N_ELEMENTS(records));
}

static void fail_test(G_GNUC_UNUSED void *context)
{
    fail_msg("the folder was listed again");
}

static void a_trickle_fills_few_files_and_lists_the_folder_once(void **state)
{
    enum {
        COUNT = 300,
        RECORD_BYTES = 400
    };
    g_autofree char *record = g_strnfill(RECORD_BYTES, 'x');
    g_autoptr(Store) store = open_store(*state);
    reject_and_commit(store, record);
    faulty_disk_before(DISK_READ, "/" REJECTED_FOLDER, fail_test, NULL);
    for (int i = 1; i < COUNT; i++)
        reject_and_commit(store, record);
    g_autoptr(GPtrArray) lines = read_lines(*state);
    assert_int_equal(lines->len, COUNT);
    assert_int_equal(count_files(*state, REJECTED_FILES), 3);
}

static void only_the_oldest_files_of_tidings_go_when_the_folder_is_full(void **state)
{
    g_autofree char *users = plant_file(*state, "0-mended.jsonl", LIMIT_REJECTED_BYTES);
    g_autofree char *oldest =
        plant_file(*state, "0000000001-0000000002.jsonl", LIMIT_REJECTED_BYTES / 2);
    g_autofree char *newer = plant_file(*state, "0000000001-0000000003.jsonl",
                                        LIMIT_REJECTED_BYTES / 2 - 2 * LIMIT_REJECTED_FILE_FLOOR);
    g_autoptr(Store) store = open_store(*state);
    reject_and_commit(store, "fits");
    assert_true(g_file_test(oldest, G_FILE_TEST_EXISTS));
    g_autofree char *large = g_strnfill(LIMIT_REJECTED_FILE_FLOOR, 'x');
    reject_and_commit(store, large);
    assert_false(g_file_test(oldest, G_FILE_TEST_EXISTS));
    assert_true(g_file_test(newer, G_FILE_TEST_EXISTS) && g_file_test(users, G_FILE_TEST_EXISTS));
}

static void a_file_that_the_user_has_deleted_does_not_return(void **state)
{
    g_autoptr(Store) store = open_store(*state);
    reject_and_commit(store, "a");
    g_autofree char *path = find_file(*state, REJECTED_FILES);
    assert_int_equal(unlink(path), 0);
    reject_and_commit(store, "b");
    assert_records(*state, "b");
}

static void die_now(G_GNUC_UNUSED void *context)
{
    faulty_disk_die_at(1);
}

static void rejects_that_no_manifest_counts_are_taken_out_again(void **state)
{
    static const struct {
        const char *committed;
        const char *written;
        const char *kept;
    } crashes[] = {{"a", "ax", "a"}, {NULL, "ax", "a"}, {"b", "abx", "ab"}};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++) {
        Store *store = open_store(*state);
        if (crashes[i].committed)
            reject_and_commit(store, crashes[i].committed);
        reject(store, slice_of("x"));
        faulty_disk_before(DISK_CREATE, "manifests/", die_now, NULL);
        assert_false(store_commit(store, NULL));
        store_free(store);
        faulty_disk_mend();
        assert_records(*state, crashes[i].written);
        store_free(open_store(*state));
        assert_records(*state, crashes[i].kept);
    }
}

static void they_are_taken_out_even_if_the_next_writer_dies_as_it_opens(void **state)
{
    Store *store = open_store(*state);
    reject_and_commit(store, "a");
    reject(store, slice_of("x"));
    faulty_disk_before(DISK_CREATE, "manifests/", die_now, NULL);
    assert_false(store_commit(store, NULL));
    store_free(store);
    faulty_disk_mend();
    faulty_disk_before(DISK_CREATE, "/" REJECTED_FOLDER, die_now, NULL);
    store_free(store_open(&(StoreConfig){.directory = *state}, NULL));
    faulty_disk_mend();
    assert_records(*state, "ax");
    store_free(open_store(*state));
    assert_records(*state, "a");
}

static void a_writer_that_has_been_replaced_leaves_no_rejects(void **state)
{
    const StoreConfig shared = {.directory = *state, .shared = true};
    g_autoptr(Store) replaced = store_open(&shared, NULL);
    reject_and_commit(replaced, "a");
    reject(replaced, slice_of("b"));
    g_autoptr(Store) successor = store_open(&shared, NULL);
    reject_and_commit(successor, "b");
    assert_false(store_commit(replaced, NULL));
    assert_records(*state, "ab");
}

int main(void)
{
    scratch_prefer_memory();
    const struct CMUnitTest tests[] = {
        DIRECTORY_TEST(rejects_come_back_byte_for_byte),
        DIRECTORY_TEST(a_trickle_fills_few_files_and_lists_the_folder_once),
        DIRECTORY_TEST(only_the_oldest_files_of_tidings_go_when_the_folder_is_full),
        DIRECTORY_TEST(a_file_that_the_user_has_deleted_does_not_return),
        DIRECTORY_TEST(rejects_that_no_manifest_counts_are_taken_out_again),
        DIRECTORY_TEST(they_are_taken_out_even_if_the_next_writer_dies_as_it_opens),
        DIRECTORY_TEST(a_writer_that_has_been_replaced_leaves_no_rejects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
