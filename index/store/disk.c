#include "index/store/disk.h"

#include "base/error.h"
#include "index/store/limits.h"
#include "index/store/permissions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    WRITE_CHUNK = 2 << 20 /* the disk starts on one while the next is copied */
};

static _Atomic(DiskHook) the_hook;

void disk_set_hook(DiskHook hook)
{
    atomic_store(&the_hook, hook);
}

/* False, with errno set, if the hook fails the call. */
static bool allowed(DiskCall call, const char *path)
{
    DiskHook hook = atomic_load(&the_hook);
    int injected = hook ? hook(call, path) : 0;
    if (injected)
        errno = injected;
    return !injected;
}

static bool fail_as(ErrorCode code, const char *verb, const char *path, GError **error)
{
    const char *cause = g_strerror(errno);
    g_set_error(error, TIDINGS_ERROR, code, "cannot %s %s: %s", verb, path, cause);
    return false;
}

static bool fail(const char *verb, const char *path, GError **error)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return fail_as(ERROR_DISK_FULL, verb, path, error);
    return fail_as(errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, verb, path, error);
}

static bool sync_and_close(int descriptor, const char *path, GError **error)
{
    bool synced = (allowed(DISK_SYNC, path) && fsync(descriptor) == 0) ||
                  fail_as(ERROR_FAILED, "sync", path, error);
    close(descriptor);
    return synced;
}

bool disk_sync_folder(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_as(ERROR_FAILED, "open", path, error);
    return sync_and_close(descriptor, path, error);
}

static bool make_one_folder(const char *path, GError **error)
{
    return (allowed(DISK_MAKE_FOLDER, path) && mkdir(path, ACCESSPERMS) == 0) || errno == EEXIST ||
           fail("create", path, error);
}

static bool make_inner_folder(const char *path, GError **error)
{
    if (!make_one_folder(path, error))
        return false;
    permissions_inherit(path);
    return true;
}

/* `make` creates the folder itself. Missing parents are ordinary folders. */
static bool make_with_parents(const char *path, bool (*make)(const char *path, GError **error),
                              GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    if (!make_with_parents(parent, make_one_folder, error) || !make(path, error))
        return false;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        errno = ENOTDIR;
        return fail("use", path, error);
    }
    return disk_sync_folder(parent, error);
}

bool disk_make_folder(const char *path, GError **error)
{
    return make_with_parents(path, make_inner_folder, error);
}

bool disk_make_data_directory(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names =
        make_with_parents(path, make_one_folder, error) ? disk_list(path, error) : NULL;
    if (names && names->len == 0)
        permissions_close_to_others(path);
    return names != NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *disk_list(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    DIR *folder = allowed(DISK_READ, path) ? opendir(path) : NULL;
    if (!folder) {
        bool empty = errno == ENOENT || fail("list", path, error);
        return empty ? g_steal_pointer(&names) : NULL;
    }
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    bool listed = errno == 0 || fail("list", path, error);
    closedir(folder);
    g_ptr_array_sort(names, compare_names);
    return listed ? g_steal_pointer(&names) : NULL;
}

size_t disk_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

int64_t disk_modified(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtim.tv_sec * G_TIME_SPAN_SECOND : 0;
}

DiskStatus disk_status(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (DiskStatus){0};
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec};
    return (DiskStatus){XXH3_64bits(facts, sizeof facts), (size_t)status.st_size};
}

/* A symbolic link is refused, or the directory's owner could make root create or grow any file. */
static int open_or_create(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (descriptor >= 0)
        permissions_inherit(path);
    return descriptor;
}

bool disk_touch(const char *path)
{
    int descriptor = open_or_create(path);
    if (descriptor < 0)
        return false;
    futimens(descriptor, NULL);
    close(descriptor);
    return true;
}

static atomic_bool maps_stay;

void disk_stop_unmapping(void)
{
    maps_stay = true;
}

static void unmap(void *data)
{
    Slice *map = data;
    if (!maps_stay)
        munmap((void *)map->data, map->length);
    g_free(map);
}

static GBytes *map_bytes(size_t size, int flags, int descriptor)
{
    if (size == 0)
        return g_bytes_new_static("", 0);
    Slice map = {mmap(NULL, size, PROT_READ, flags, descriptor, 0), size};
    if (map.data == MAP_FAILED)
        return NULL;
    return g_bytes_new_with_free_func(map.data, map.length, unmap, g_memdup2(&map, sizeof map));
}

static GBytes *map_descriptor(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0
               ? map_bytes((size_t)status.st_size, MAP_SHARED, descriptor)
               : NULL;
}

GBytes *disk_map_zeros(size_t size)
{
    return map_bytes(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

GBytes *disk_map(const char *path, GError **error)
{
    int descriptor = allowed(DISK_READ, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    GBytes *bytes = descriptor < 0 ? NULL : map_descriptor(descriptor);
    if (!bytes)
        fail("read", path, error);
    if (descriptor >= 0)
        close(descriptor);
    return bytes;
}

GBytes *disk_read(const char *path)
{
    char *contents = NULL;
    size_t length = 0;
    bool has_read = allowed(DISK_READ, path) && g_file_get_contents(path, &contents, &length, NULL);
    return has_read ? g_bytes_new_take(contents, length) : NULL;
}

static bool write_all(int descriptor, const char *path, Slice contents, GError **error)
{
    for (size_t done = 0; done < contents.length;) {
        size_t size = MIN(contents.length - done, WRITE_CHUNK);
        ssize_t written =
            allowed(DISK_WRITE, path) ? write(descriptor, contents.data + done, size) : -1;
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail("write", path, error);
        /* Only a hint: it leaves any error for fsync to report. */
        sync_file_range(descriptor, (off_t)done, written, SYNC_FILE_RANGE_WRITE);
        done += (size_t)written;
    }
    return true;
}

/* Returns the descriptor of a new file that is not yet synced, or -1 and leaves nothing. */
static int create_file(const char *path, Slice contents, GError **error)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int descriptor = allowed(DISK_CREATE, path) ? open(path, flags, DEFFILEMODE) : -1;
    if (descriptor < 0) {
        fail("create", path, error);
        return -1;
    }
    permissions_inherit(path);
    if (!write_all(descriptor, path, contents, error)) {
        close(descriptor);
        disk_remove(path);
        return -1;
    }
    return descriptor;
}

static char *new_draft_path(const char *folder)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strconcat(folder, "/" DISK_DRAFT_PREFIX, unique, NULL);
}

char *disk_write_temporary(const char *folder, Slice contents, GError **error)
{
    g_autofree char *path = new_draft_path(folder);
    int descriptor = create_file(path, contents, error);
    if (descriptor < 0)
        return NULL;
    if (!sync_and_close(descriptor, path, error)) {
        disk_remove(path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

bool disk_link(const char *from, const char *to, GError **error)
{
    if (allowed(DISK_LINK, to) && link(from, to) == 0)
        return true;
    return errno == EEXIST ? fail_as(ERROR_FENCED, "create", to, error) : fail("create", to, error);
}

bool disk_rename(const char *from, const char *to, GError **error)
{
    return (allowed(DISK_RENAME, to) && rename(from, to) == 0) || fail("create", to, error);
}

bool disk_replace(const char *folder, const char *name, Slice contents, GError **error)
{
    if (!disk_make_folder(folder, error))
        return false;
    g_autofree char *temporary = disk_write_temporary(folder, contents, error);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!temporary)
        return false;
    if (!disk_rename(temporary, path, error)) {
        disk_remove(temporary);
        return false;
    }
    return disk_sync_folder(folder, error);
}

bool disk_replace_unsynced(const char *path, Slice contents)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *temporary = new_draft_path(folder);
    int descriptor = create_file(temporary, contents, NULL);
    if (descriptor < 0)
        return false;
    if (close(descriptor) == 0 && disk_rename(temporary, path, NULL))
        return true;
    disk_remove(temporary);
    return false;
}

void disk_remove(const char *path)
{
    if (allowed(DISK_REMOVE, path))
        remove(path);
}

void disk_reserve(const char *path, size_t size)
{
    if (disk_size(path) >= size || !allowed(DISK_CREATE, path))
        return;
    int descriptor = open_or_create(path);
    if (descriptor < 0)
        return;
    if (allowed(DISK_WRITE, path))
        posix_fallocate(descriptor, 0, (off_t)size);
    close(descriptor);
}

int disk_lock(const char *path, bool wait, GError **error)
{
    int descriptor = open_or_create(path);
    if (descriptor < 0) {
        fail("open", path, error);
        return -1;
    }
    if (TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX | (wait ? 0 : LOCK_NB))) != 0) {
        fail_as(errno == EWOULDBLOCK ? ERROR_UNAVAILABLE : ERROR_FAILED, "lock", path, error);
        close(descriptor);
        return -1;
    }
    return descriptor;
}

void disk_unlock(int descriptor)
{
    /* A child between fork and exec shares the descriptor, so closing it would not be enough. */
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

struct DiskScratch {
    int descriptor;
    char *path; /* the name that it had, for messages */
};

DiskScratch *disk_scratch_new(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, DISK_DRAFT_PREFIX "XXXXXX", NULL);
    int descriptor = allowed(DISK_CREATE, path) ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor < 0) {
        fail("create", path, error);
        return NULL;
    }
    disk_remove(path);
    return g_memdup2(&(DiskScratch){descriptor, g_steal_pointer(&path)}, sizeof(DiskScratch));
}

void disk_scratch_free(DiskScratch *scratch)
{
    close(scratch->descriptor);
    g_free(scratch->path);
    g_free(scratch);
}

bool disk_scratch_write(DiskScratch *scratch, uint64_t offset, Slice bytes, GError **error)
{
    errno = ENOSPC; /* what a short write means */
    return (allowed(DISK_WRITE, scratch->path) &&
            pwrite(scratch->descriptor, bytes.data, bytes.length, (off_t)offset) ==
                (ssize_t)bytes.length) ||
           fail("write", scratch->path, error);
}

bool disk_scratch_read(DiskScratch *scratch, uint64_t offset, void *bytes, size_t length,
                       GError **error)
{
    errno = EIO; /* what a short read means */
    return (allowed(DISK_READ, scratch->path) &&
            pread(scratch->descriptor, bytes, length, (off_t)offset) == (ssize_t)length) ||
           fail("read", scratch->path, error);
}

struct DiskBatch {
    char *root;
    GPtrArray *paths;
    GHashTable *folders;
    size_t synced;                         /* the paths from here on are open */
    int descriptors[LIMIT_UNSYNCED_FILES]; /* a ring, by index of path */
};

DiskBatch *disk_batch_new(const char *root)
{
    DiskBatch *batch = g_new0(DiskBatch, 1);
    batch->root = g_strdup(root);
    batch->paths = g_ptr_array_new_with_free_func(g_free);
    batch->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return batch;
}

void disk_batch_free(DiskBatch *batch)
{
    for (size_t i = batch->synced; i < batch->paths->len; i++)
        close(batch->descriptors[i % LIMIT_UNSYNCED_FILES]);
    g_hash_table_unref(batch->folders);
    g_ptr_array_unref(batch->paths);
    g_free(batch->root);
    g_free(batch);
}

/* Syncs the files together, so that a journalling file system needs only one commit for them
 * all. */
static bool sync_open_files(DiskBatch *batch, GError **error)
{
    while (batch->synced < batch->paths->len) {
        size_t index = batch->synced++;
        if (!sync_and_close(batch->descriptors[index % LIMIT_UNSYNCED_FILES],
                            batch->paths->pdata[index], error))
            return false;
    }
    return true;
}

bool disk_batch_write(DiskBatch *batch, const char *path, Slice contents, GError **error)
{
    if (batch->paths->len - batch->synced == LIMIT_UNSYNCED_FILES && !sync_open_files(batch, error))
        return false;
    char *folder = g_path_get_dirname(path);
    if (g_hash_table_add(batch->folders, folder) && !make_inner_folder(folder, error))
        return false;
    int descriptor = create_file(path, contents, error);
    if (descriptor < 0)
        return false;
    batch->descriptors[batch->paths->len % LIMIT_UNSYNCED_FILES] = descriptor;
    g_ptr_array_add(batch->paths, g_strdup(path));
    return true;
}

bool disk_batch_sync(DiskBatch *batch, GError **error)
{
    if (!sync_open_files(batch, error))
        return false;
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, batch->folders);
    for (void *folder; g_hash_table_iter_next(&folders, &folder, NULL);) {
        if (!disk_sync_folder(folder, error))
            return false;
    }
    return batch->paths->len == 0 || disk_sync_folder(batch->root, error);
}

void disk_batch_discard(DiskBatch *batch)
{
    for (size_t i = 0; i < batch->paths->len; i++)
        disk_remove(batch->paths->pdata[i]);
}
