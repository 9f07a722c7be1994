/* Every system call of the store, so that tests can watch them and make them fail.
 *
 * Errors name the path. They are ERROR_DISK_FULL, ERROR_NOT_FOUND or ERROR_FAILED. A failed sync is
 * always ERROR_FAILED and must not be tried again: the kernel may have dropped the pages. */
#pragma once

#include "base/slice.h"

#include <glib.h>
#include <stdint.h>

typedef enum {
    DISK_MAKE_FOLDER,
    DISK_CREATE,
    DISK_WRITE,
    DISK_SYNC, /* of a file or a folder */
    DISK_LINK, /* the hook gets the new name, as it does for DISK_RENAME */
    DISK_RENAME,
    DISK_REMOVE,
    DISK_READ,
} DiskCall;

/* Runs before each call, on the caller's thread. Returns 0, or the errno to fail it with. */
typedef int (*DiskHook)(DiskCall call, const char *path);

/* Sets the hook for the whole process. NULL removes it. */
void disk_set_hook(DiskHook hook);

/* Each creates the folder and any missing parents, durably. A data directory that is new or empty
 * is closed to other users. Every folder and file within one takes after it (permissions.h). */
bool disk_make_data_directory(const char *path, GError **error);
bool disk_make_folder(const char *path, GError **error);
bool disk_sync_folder(const char *path, GError **error);

/* A new array of the names in a folder, sorted. A missing folder is empty. */
GPtrArray *disk_list(const char *path, GError **error);

/* The file's size, or 0 if it is missing. */
size_t disk_size(const char *path);

/* When the file was last changed, on the clock of g_get_real_time; 0 if it is missing. */
int64_t disk_modified(const char *path);

typedef struct {
    uint64_t stamp; /* changes whenever the file does; 0 if it is missing */
    size_t size;
} DiskStatus;

DiskStatus disk_status(const char *path);

/* Marks a file as changed now, and creates it if need be. It is not durable. */
bool disk_touch(const char *path);

/* The whole file, mapped. No descriptor stays open. */
GBytes *disk_map(const char *path, GError **error);

/* A copy of the whole file, or NULL. Unlike a map, it outlasts the file's replacement by another
 * machine. */
GBytes *disk_read(const char *path);

/* That many zeros, which take no memory. NULL if the process can map no more. */
GBytes *disk_map_zeros(size_t size);

/* Makes freeing a map do nothing. A process that is about to end calls it, because the kernel drops
 * all maps at exit faster than they can be unmapped one by one. */
void disk_stop_unmapping(void);

/* Writes and syncs a temporary file in `folder`, and returns its path. Its name starts with
 * DISK_DRAFT_PREFIX. The caller publishes it with disk_link or disk_rename. */
#define DISK_DRAFT_PREFIX ".draft-"
char *disk_write_temporary(const char *folder, Slice contents, GError **error);

/* Gives a file a second name. ERROR_FENCED if that exists. */
bool disk_link(const char *from, const char *to, GError **error);
bool disk_rename(const char *from, const char *to, GError **error);

/* Creates or replaces a file, atomically and durably. */
bool disk_replace(const char *folder, const char *name, Slice contents, GError **error);

/* Replaces a file in one step, but after a power cut the file may hold anything. */
bool disk_replace_unsynced(const char *path, Slice contents);

/* Removes a file or an empty folder. A failure is ignored, since it only wastes space. */
void disk_remove(const char *path);

/* Makes the file take up at least `size` bytes, if it can. */
void disk_reserve(const char *path, size_t size);

/* Returns a descriptor that holds the lock until disk_unlock, or -1. Unless it may `wait`, it fails
 * with ERROR_UNAVAILABLE when another holds it. */
int disk_lock(const char *path, bool wait, GError **error);
void disk_unlock(int descriptor);

/* A temporary file without a name, so that a crash leaves nothing. Threads may share it. */
typedef struct DiskScratch DiskScratch;

DiskScratch *disk_scratch_new(const char *folder, GError **error);
void disk_scratch_free(DiskScratch *scratch);
bool disk_scratch_write(DiskScratch *scratch, uint64_t offset, Slice bytes, GError **error);
bool disk_scratch_read(DiskScratch *scratch, uint64_t offset, void *bytes, size_t length,
                       GError **error);

/* A set of new files in subfolders of one root. The disk writes each while the next is being
 * copied, and they are synced together. */
typedef struct DiskBatch DiskBatch;

DiskBatch *disk_batch_new(const char *root);
void disk_batch_free(DiskBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiskBatch, disk_batch_free)

bool disk_batch_write(DiskBatch *batch, const char *path, Slice contents, GError **error);

/* Makes the files and their names durable. */
bool disk_batch_sync(DiskBatch *batch, GError **error);

/* Removes the files again. */
void disk_batch_discard(DiskBatch *batch);

static inline Slice slice_of_bytes(GBytes *bytes)
{
    return (Slice){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}
