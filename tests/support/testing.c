#include "tests/support/testing.h"

#include <ftw.h>
#include <stdio.h>

enum {
    OPEN_DIRECTORIES = 16
};

static bool is_chosen(const char *vectors)
{
    const char *chosen = g_getenv("TEST_VECTORS");
    return !chosen || g_str_equal(chosen, vectors);
}

static void the_processor_lacks_avx512(NO_STATE)
{
    skip();
}

int run_vector_tests(const struct CMUnitTest *tests, size_t count)
{
    const struct CMUnitTest lacking[] = {cmocka_unit_test(the_processor_lacks_avx512)};
    int failures = 0;
    if (is_chosen("avx512"))
        failures += vector_uses_512 ? _cmocka_run_group_tests("avx512", tests, count, NULL, NULL)
                                    : cmocka_run_group_tests(lacking, NULL, NULL);
    vector_uses_512 = false;
    if (is_chosen("plain"))
        failures += _cmocka_run_group_tests("plain", tests, count, NULL, NULL);
    return failures;
}

char *scratch_new(void)
{
    char *path = g_dir_make_tmp("tidings-test-XXXXXX", NULL);
    assert_non_null(path);
    return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

void scratch_remove(char *path)
{
    assert_int_equal(nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS), 0);
    g_free(path);
}
