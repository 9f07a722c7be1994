#include "tests/fuzz/fuzzing.h"

#include "index/store/disk.h"
#include "tests/support/stores.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static char *directory;

void fuzz_add_seed(char **arguments, Slice seed)
{
    while (*arguments && !g_file_test(*arguments, G_FILE_TEST_IS_DIR))
        arguments++;
    if (!*arguments)
        return;
    g_autofree char *name =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)seed.data, seed.length);
    g_autofree char *path = g_build_filename(*arguments, name, NULL);
    g_assert(g_file_set_contents_full(path, seed.data, (gssize)seed.length,
                                      G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
}

static int refuse_other_paths(G_GNUC_UNUSED DiskCall call, const char *path)
{
    return g_str_has_prefix(path, directory) && !strstr(path, "..") ? 0 : EACCES;
}

static void remove_directory(void)
{
    scratch_remove(directory);
}

const char *fuzz_directory(void)
{
    if (!directory) {
        scratch_prefer_memory();
        directory = scratch_new();
        atexit(remove_directory);
        disk_set_hook(refuse_other_paths);
    }
    return directory;
}

void fuzz_empty_directory(void)
{
    g_autoptr(GPtrArray) names = disk_list(fuzz_directory(), NULL);
    for (guint i = 0; i < names->len; i++)
        scratch_remove(g_build_filename(directory, names->pdata[i], NULL));
}

int fuzz_connection(Slice bytes, int *peer)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    g_assert(write(ends[1], bytes.data, bytes.length) >= 0);
    shutdown(ends[1], SHUT_WR);
    *peer = ends[1];
    return ends[0];
}
