#include "index/store/retired.h"

#include "index/store/disk.h"
#include "index/store/lease.h"
#include "index/store/limits.h"
#include "index/store/tone_file.h"

typedef struct {
    char *path;
    size_t bytes;
    GPtrArray *awaited; /* the names of the leases at the start of its wait; NULL before that */
    int64_t since;
} RetiredFile;

struct RetiredFiles {
    char *leases;
    bool shared;
    GQueue files; /* of RetiredFile, oldest first */
    uint64_t bytes;
};

static void retired_file_free(void *data)
{
    RetiredFile *file = data;
    g_clear_pointer(&file->awaited, g_ptr_array_unref);
    g_free(file->path);
    g_free(file);
}

RetiredFiles *retired_files_new(const char *leases, bool shared)
{
    RetiredFiles *retired = g_new(RetiredFiles, 1);
    *retired = (RetiredFiles){.leases = g_strdup(leases), .shared = shared};
    return retired;
}

void retired_files_free(RetiredFiles *retired)
{
    g_queue_clear_full(&retired->files, retired_file_free);
    g_free(retired->leases);
    g_free(retired);
}

static void delete_file(const RetiredFiles *retired, const char *path)
{
    disk_remove(path);
    tone_file_remove(path);
    /* Without the lock, a successor may be about to write into the emptied folder. */
    if (!retired->shared) {
        g_autofree char *folder = g_path_get_dirname(path);
        disk_remove(folder);
    }
}

void retired_files_add(RetiredFiles *retired, const char *path)
{
    if (!retired->leases) {
        delete_file(retired, path);
        return;
    }
    RetiredFile *file = g_new(RetiredFile, 1);
    *file = (RetiredFile){.path = g_strdup(path), .bytes = disk_size(path)};
    retired->bytes += file->bytes;
    g_queue_push_tail(&retired->files, file);
}

static bool may_be_read(const RetiredFile *file, GPtrArray *leases)
{
    for (size_t i = 0; i < file->awaited->len; i++) {
        if (g_ptr_array_find_with_equal_func(leases, file->awaited->pdata[i], g_str_equal, NULL))
            return true;
    }
    return false;
}

static bool is_past_limits(const RetiredFiles *retired, int64_t age, uint64_t live_bytes)
{
    bool crowded = retired->bytes > MAX(live_bytes, LIMIT_RETIRED_BYTES);
    return age >= (crowded ? LIMIT_RETIRED_CROWDED_AFTER : LIMIT_RETIRED_LONGEST);
}

void retired_files_sweep(RetiredFiles *retired, uint64_t live_bytes, int64_t now)
{
    g_autoptr(GPtrArray) leases = retired->files.length ? leases_of_others(retired->leases) : NULL;
    if (!leases)
        return;
    for (GList *at = retired->files.tail; at && !((RetiredFile *)at->data)->awaited;
         at = at->prev) {
        RetiredFile *file = at->data;
        file->awaited = g_ptr_array_ref(leases);
        file->since = now;
    }
    size_t forced = 0;
    for (RetiredFile *file; (file = g_queue_peek_head(&retired->files));) {
        bool in_use = may_be_read(file, leases);
        if ((retired->shared && now - file->since < LIMIT_RETIRED_SHORTEST) ||
            (in_use && !is_past_limits(retired, now - file->since, live_bytes)))
            break;
        forced += in_use;
        delete_file(retired, file->path);
        retired->bytes -= file->bytes;
        retired_file_free(g_queue_pop_head(&retired->files));
    }
    if (forced)
        g_warning("deleted %zu replaced segments that a process with a lease in %s may still be "
                  "reading; they had waited too long, or took too much space",
                  forced, retired->leases);
}
