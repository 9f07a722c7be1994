#include "index/store/side_file.h"

#include "index/store/disk.h"
#include "index/store/envelope.h"

#define SIDE_KIND "state"
#define LOCK_NAME ".lock"

GBytes *side_file_read(const char *directory, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(directory, SIDE_FOLDER, name, NULL);
    return envelope_read(path, SIDE_KIND, error);
}

bool side_file_write(const char *directory, const char *name, Slice contents, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, SIDE_FOLDER, NULL);
    g_autoptr(GBytes) file = envelope_seal(SIDE_KIND, FORMAT_VERSION, contents);
    return disk_make_data_directory(directory, error) &&
           disk_replace(folder, name, slice_of_bytes(file), error);
}

GPtrArray *side_file_list(const char *directory, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, SIDE_FOLDER, NULL);
    GPtrArray *names = disk_list(folder, error);
    for (size_t i = names ? names->len : 0; i-- > 0;) {
        if (g_str_has_prefix(names->pdata[i], "."))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

uint64_t side_file_stamp(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, SIDE_FOLDER, name, NULL);
    return disk_status(path).stamp;
}

bool side_files_copy(const char *directory, const char *target, GError **error)
{
    g_autoptr(GPtrArray) names = side_file_list(directory, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autoptr(GBytes) contents = side_file_read(directory, names->pdata[i], error);
        if (!contents || !side_file_write(target, names->pdata[i], slice_of_bytes(contents), error))
            return false;
    }
    return names != NULL;
}

struct SideLock {
    int descriptor;
};

SideLock *side_lock_take(const char *directory, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, SIDE_FOLDER, NULL);
    g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
    bool exists = disk_make_data_directory(directory, error) && disk_make_folder(folder, error);
    SideLock lock = {exists ? disk_lock(path, true, error) : -1};
    return lock.descriptor < 0 ? NULL : g_memdup2(&lock, sizeof lock);
}

void side_lock_release(SideLock *lock)
{
    disk_unlock(lock->descriptor);
    g_free(lock);
}
