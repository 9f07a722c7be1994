/* The files that a replay's arguments stand for. */
#include "base/error.h"
#include "consumer/archive/unpack.h"
#include "consumer/replay/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_INPUT "-"

struct ReplayFiles {
    GPtrArray *paths;
    guint next;
    uint64_t total_bytes;
    bool has_pipe;
};

void replay_input_clear(ReplayInput *input)
{
    if (input->name)
        close(input->descriptor);
    g_clear_pointer(&input->name, g_free);
}

static bool cannot_read(const char *path, int number, GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    g_set_error(error, TIDINGS_ERROR, number == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED,
                "cannot read %s: %s", shown, g_strerror(number));
    return false;
}

static void add_file(ReplayFiles *files, const char *path, const struct stat *status)
{
    g_ptr_array_add(files->paths, g_strdup(path));
    files->total_bytes += (uint64_t)status->st_size;
    files->has_pipe |= !S_ISREG(status->st_mode);
}

/* Numbers in names count by value, so that part-10 follows part-9 and its updates come later. */
static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_entry(ReplayFiles *files, FTS *walk, FTSENT *entry, GError **error)
{
    int kind = entry->fts_info;
    if (entry->fts_level > FTS_ROOTLEVEL && kind != FTS_DP &&
        (kind == FTS_D ? unpack_is_hidden : unpack_is_clutter)(entry->fts_name))
        fts_set(walk, entry, FTS_SKIP);
    else if (kind == FTS_F)
        add_file(files, entry->fts_path, entry->fts_statp);
    else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE)
        return cannot_read(entry->fts_path, entry->fts_errno ? entry->fts_errno : ENOENT, error);
    return true;
}

static bool add_entries(ReplayFiles *files, FTS *walk, const char *path, GError **error)
{
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (!add_entry(files, walk, entry, error))
            return false;
    }
    /* fts_read clears errno at the true end. Otherwise the walk broke off, and files are missing.
     */
    return errno == 0 || cannot_read(path, errno, error);
}

static bool add_folder(ReplayFiles *files, const char *path, GError **error)
{
    guint before = files->paths->len;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (!walk)
        return cannot_read(path, errno, error);
    bool listed = add_entries(files, walk, path, error);
    fts_close(walk);
    if (!listed || files->paths->len > before)
        return listed;
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    return FAIL(error, ERROR_NOT_FOUND, "the folder %s has no files to replay", shown);
}

ReplayFiles *replay_files_new(const char *const *paths, GError **error)
{
    g_autoptr(ReplayFiles) files = g_new0(ReplayFiles, 1);
    files->paths = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        struct stat status;
        bool standard = strcmp(*paths, STANDARD_INPUT) == 0;
        if ((standard ? fstat(STDIN_FILENO, &status) : stat(*paths, &status)) != 0) {
            cannot_read(*paths, errno, error);
            return NULL;
        }
        if (standard || !S_ISDIR(status.st_mode))
            add_file(files, *paths, &status);
        else if (!add_folder(files, *paths, error))
            return NULL;
    }
    return g_steal_pointer(&files);
}

static bool open_next(void *context, ReplayInput *input, GError **error)
{
    ReplayFiles *files = context;
    if (files->next == files->paths->len)
        return false;
    const char *path = g_ptr_array_index(files->paths, files->next++);
    int descriptor = strcmp(path, STANDARD_INPUT) == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                       : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_read(path, errno, error);
    *input = (ReplayInput){g_utf8_make_valid(path, -1), descriptor};
    return true;
}

ReplayInputs replay_files_inputs(ReplayFiles *files)
{
    return (ReplayInputs){open_next, files, files->has_pipe ? 0 : files->total_bytes};
}

void replay_files_free(ReplayFiles *files)
{
    g_ptr_array_unref(files->paths);
    g_free(files);
}
