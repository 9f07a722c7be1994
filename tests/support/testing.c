#include "tests/support/testing.h"

#include <ftw.h>
#include <stdio.h>

enum {
    OPEN_DIRECTORIES = 16
};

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
