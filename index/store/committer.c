#include "index/store/committer.h"

#include "base/error.h"
#include "index/store/disk.h"
#include "index/store/limits.h"
#include "index/store/rejected_files.h"
#include "index/store/retired.h"
#include "index/store/tone_file.h"

#include <inttypes.h>

#define LOCK_NAME "lock"
#define RESERVE_NAME "reserve"

enum {
    RESERVE_SLACK = 8 << 10 /* beyond a manifest's size: a block for its name, one for rounding */
};

struct Committer {
    char *directory;
    char *folder;  /* of the manifests */
    char *reserve; /* a file that holds space for one more manifest */
    int lock;      /* -1 in a shared directory */
    Manifest *manifest;
    uint64_t previous_epoch; /* of the manifest that it took over */
    RetiredFiles *retired;
    RejectedFiles rejected;
};

void committer_free(Committer *committer)
{
    if (!committer)
        return;
    if (committer->lock >= 0)
        disk_unlock(committer->lock);
    manifest_free(committer->manifest);
    retired_files_free(committer->retired);
    rejected_files_clear(&committer->rejected);
    g_free(committer->reserve);
    g_free(committer->folder);
    g_free(committer->directory);
    g_free(committer);
}

const Manifest *committer_manifest(const Committer *committer)
{
    return committer->manifest;
}

static bool fenced(const Committer *committer, GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_FENCED,
                "another process has taken over %s: it has committed a newer manifest",
                committer->directory);
    return false;
}

static bool create_manifest(const Committer *committer, const Manifest *manifest,
                            bool may_use_reserve, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (manifest_create(committer->directory, manifest, &failure))
        return true;
    if (failure->code == ERROR_DISK_FULL && may_use_reserve) {
        disk_remove(committer->reserve);
        return create_manifest(committer, manifest, false, error);
    }
    /* A new owner deletes temporary files, so ours may have gone for that reason. */
    if (failure->code == ERROR_FENCED ||
        (failure->code == ERROR_NOT_FOUND &&
         manifest_is_stale(committer->directory, manifest->number - 1)))
        return fenced(committer, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Confirms that manifest `number` is the newest, and only then deletes those before it. */
static bool supersede_manifests(const Committer *committer, uint64_t number, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(committer->folder, error);
    if (!names)
        return false;
    for (size_t i = 0; i < names->len; i++) {
        if (manifest_number_of(names->pdata[i]) > number)
            return fenced(committer, error);
    }
    for (size_t i = 0; i < names->len; i++) {
        uint64_t other = manifest_number_of(names->pdata[i]);
        if (other && other < number) {
            g_autofree char *path = g_build_filename(committer->folder, names->pdata[i], NULL);
            disk_remove(path);
        }
    }
    return true;
}

static GArray *listed_files(const Manifest *manifest)
{
    GArray *files = g_array_sized_new(false, false, sizeof(SegmentFile), manifest->entries->len);
    for (size_t i = 0; i < manifest->entries->len; i++)
        g_array_append_val(files, manifest_entry(manifest, i)->summary.file);
    g_array_sort(files, segment_file_compare);
    return files;
}

/* Retires those of `files` that the manifest does not list, unless a later owner wrote them. */
static void retire_segments(const Committer *committer, const GArray *files)
{
    g_autoptr(GArray) listed = listed_files(committer->manifest);
    for (size_t i = 0; i < files->len; i++) {
        const SegmentFile *file = &g_array_index(files, SegmentFile, i);
        if (file->epoch > committer->manifest->epoch ||
            g_array_binary_search(listed, file, segment_file_compare, NULL))
            continue;
        g_autofree char *path = layout_segment_path(committer->directory, *file);
        retired_files_add(committer->retired, path);
    }
}

void committer_sweep(Committer *committer)
{
    uint64_t live_bytes = 0;
    for (size_t i = 0; i < committer->manifest->entries->len; i++)
        live_bytes += manifest_entry(committer->manifest, i)->summary.bytes;
    retired_files_sweep(committer->retired, live_bytes, g_get_monotonic_time());
}

bool committer_add_rejects(Committer *committer, const Rejects *rejects, const Manifest *next,
                           GError **error)
{
    const Manifest *last = committer->manifest;
    if (!rejected_files_add(&committer->rejected, committer->directory, last->epoch, rejects,
                            reject_counts_total(next->reject_counts), error))
        return false;
    if (!manifest_is_stale(committer->directory, last->number))
        return true;
    /* The new owner may have looked for uncommitted lines before these were written. */
    rejected_files_roll_back(committer->directory, last->epoch,
                             reject_counts_total(last->reject_counts), NULL);
    return fenced(committer, error);
}

static bool find_temporary_files(const char *directory, const char *name, GPtrArray *paths,
                                 GError **error)
{
    g_autofree char *folder = g_build_filename(directory, name, NULL);
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        if (g_str_has_prefix(names->pdata[i], DISK_DRAFT_PREFIX))
            g_ptr_array_add(paths, g_build_filename(folder, names->pdata[i], NULL));
    }
    return names != NULL;
}

static bool commit(Committer *committer, Manifest *taken, bool may_use_reserve, GError **error)
{
    g_autoptr(Manifest) manifest = taken;
    manifest->number = committer->manifest->number + 1;
    manifest->epoch = committer->manifest->epoch;
    if (!create_manifest(committer, manifest, may_use_reserve, error) ||
        !supersede_manifests(committer, manifest->number, error))
        return false;
    g_autoptr(GArray) before = listed_files(committer->manifest);
    manifest_free(committer->manifest);
    committer->manifest = g_steal_pointer(&manifest);
    retire_segments(committer, before);
    g_autofree char *path = manifest_path(committer->directory, committer->manifest->number);
    disk_reserve(committer->reserve, disk_size(path) + RESERVE_SLACK);
    return true;
}

bool committer_commit(Committer *committer, Manifest *manifest, GError **error)
{
    return commit(committer, manifest, false, error);
}

void positions_forget_archives(json_t *positions)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(positions, next, key, value)
    {
        if (g_str_has_prefix(key, POSITION_ARCHIVE_PREFIX))
            json_object_del(positions, key);
    }
}

bool committer_remove(Committer *committer, SegmentFilter unwanted, const void *context,
                      GError **error)
{
    Manifest *manifest = manifest_copy(committer->manifest);
    for (size_t i = manifest->entries->len; i-- > 0;) {
        if (unwanted(&manifest_entry(manifest, i)->summary.file, context))
            g_array_remove_index_fast(manifest->entries, i);
    }
    positions_forget_archives(manifest->positions);
    return commit(committer, manifest, true, error);
}

static bool take_lock(Committer *committer, GError **error)
{
    g_autofree char *path = g_build_filename(committer->directory, LOCK_NAME, NULL);
    g_autoptr(GError) failure = NULL;
    committer->lock = disk_lock(path, false, &failure);
    if (failure && failure->code == ERROR_UNAVAILABLE)
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                    "another tidings process is writing to %s", committer->directory);
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return committer->lock >= 0;
}

static Manifest *load_or_begin(const CommitterConfig *config, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Manifest *manifest = manifest_load(config->directory, &failure);
    if (manifest)
        return manifest;
    if (failure->code == ERROR_NOT_FOUND)
        return manifest_new();
    if (failure->code == ERROR_DAMAGED && config->rebuild)
        return config->rebuild(config->directory, config->context, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

/* Tries again if the previous owner, which may still be committing, takes the next number first. */
static bool begin_epoch(Committer *committer, const CommitterConfig *config, GError **error)
{
    for (int races = 0;; races++) {
        manifest_free(committer->manifest);
        committer->manifest = load_or_begin(config, error);
        if (!committer->manifest)
            return false;
        committer->previous_epoch = committer->manifest->epoch;
        committer->manifest->epoch = committer->manifest->number + 1;
        g_autoptr(GError) failure = NULL;
        if (commit(committer, manifest_copy(committer->manifest), true, &failure))
            return true;
        if (failure->code != ERROR_FENCED || races == LIMIT_MANIFEST_RACES) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

Committer *committer_open(const CommitterConfig *config, GError **error)
{
    g_autoptr(Committer) committer = g_new0(Committer, 1);
    committer->directory = g_strdup(config->directory);
    committer->folder = g_build_filename(config->directory, MANIFEST_FOLDER, NULL);
    committer->reserve = g_build_filename(committer->folder, RESERVE_NAME, NULL);
    committer->lock = -1;
    committer->retired = retired_files_new(config->leases, config->shared);
    if (!disk_make_data_directory(config->directory, error) ||
        !disk_make_folder(committer->folder, error) ||
        (!config->shared && !take_lock(committer, error)))
        return NULL;
    /* Temporary files are listed before the commit, so that none of them can be a successor's. */
    g_autoptr(GPtrArray) leftovers = g_ptr_array_new_with_free_func(g_free);
    if (!find_temporary_files(committer->directory, MANIFEST_FOLDER, leftovers, error) ||
        !find_temporary_files(committer->directory, REJECTED_FOLDER, leftovers, error) ||
        !begin_epoch(committer, config, error) ||
        !rejected_files_roll_back(committer->directory, committer->previous_epoch,
                                  reject_counts_total(committer->manifest->reject_counts), error))
        return NULL;
    g_autoptr(GArray) files = layout_list_segments(committer->directory, error);
    if (!files)
        return NULL;
    tone_files_sweep(committer->directory);
    retire_segments(committer, files);
    committer_sweep(committer);
    for (size_t i = 0; i < leftovers->len; i++)
        disk_remove(leftovers->pdata[i]);
    return g_steal_pointer(&committer);
}
