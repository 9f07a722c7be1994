#include "index/store/ledger.h"

#include "base/error.h"
#include "index/store/disk.h"
#include "index/store/limits.h"

#include <inttypes.h>

#define LOCK_NAME "lock"
#define RESERVE_NAME "reserve"

enum {
    RESERVE_SLACK = 8 << 10 /* beyond a manifest's size: a block for its name, one for rounding */
};

struct Ledger {
    char *directory;
    char *folder;  /* of the manifests */
    char *reserve; /* a file that holds space for one more manifest */
    int lock;      /* -1 in a shared directory */
    Manifest *manifest;
};

void ledger_free(Ledger *ledger)
{
    if (!ledger)
        return;
    if (ledger->lock >= 0)
        disk_unlock(ledger->lock);
    manifest_free(ledger->manifest);
    g_free(ledger->reserve);
    g_free(ledger->folder);
    g_free(ledger->directory);
    g_free(ledger);
}

const Manifest *ledger_manifest(const Ledger *ledger)
{
    return ledger->manifest;
}

static bool fenced(const Ledger *ledger, GError **error)
{
    g_set_error(error, TIDINGS_ERROR, ERROR_FENCED,
                "another process has taken over %s: it has committed a newer manifest",
                ledger->directory);
    return false;
}

static bool create_manifest(const Ledger *ledger, const Manifest *manifest, bool urgent,
                            GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (manifest_create(ledger->directory, manifest, &failure))
        return true;
    if (failure->code == ERROR_DISK_FULL && urgent) {
        disk_remove(ledger->reserve);
        return create_manifest(ledger, manifest, false, error);
    }
    /* A new owner sweeps drafts, ours among them. */
    if (failure->code == ERROR_FENCED ||
        (failure->code == ERROR_NOT_FOUND &&
         manifest_is_stale(ledger->directory, manifest->number - 1)))
        return fenced(ledger, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* Confirms that manifest `number` is the newest, and only then deletes those before it. */
static bool supersede_manifests(const Ledger *ledger, uint64_t number, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(ledger->folder, error);
    if (!names)
        return false;
    for (size_t i = 0; i < names->len; i++) {
        if (manifest_number_of(names->pdata[i]) > number)
            return fenced(ledger, error);
    }
    for (size_t i = 0; i < names->len; i++) {
        uint64_t other = manifest_number_of(names->pdata[i]);
        if (other && other < number) {
            g_autofree char *path = g_build_filename(ledger->folder, names->pdata[i], NULL);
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

/* Deletes those of `files` that the manifest does not list, unless a later owner wrote them. */
static void sweep_segments(const Ledger *ledger, const GArray *files)
{
    g_autoptr(GArray) listed = listed_files(ledger->manifest);
    for (size_t i = 0; i < files->len; i++) {
        const SegmentFile *file = &g_array_index(files, SegmentFile, i);
        if (file->epoch > ledger->manifest->epoch ||
            g_array_binary_search(listed, file, segment_file_compare, NULL))
            continue;
        g_autofree char *path = layout_segment_path(ledger->directory, *file);
        disk_remove(path);
        /* Without the lock, a successor may be about to write into the emptied folder. */
        if (ledger->lock >= 0) {
            g_autofree char *folder = g_path_get_dirname(path);
            disk_remove(folder);
        }
    }
}

static bool find_drafts(const char *directory, const char *name, GPtrArray *paths, GError **error)
{
    g_autofree char *folder = g_build_filename(directory, name, NULL);
    g_autoptr(GPtrArray) names = disk_list(folder, error);
    for (size_t i = 0; names && i < names->len; i++) {
        if (g_str_has_prefix(names->pdata[i], DISK_DRAFT_PREFIX))
            g_ptr_array_add(paths, g_build_filename(folder, names->pdata[i], NULL));
    }
    return names != NULL;
}

static bool commit(Ledger *ledger, Manifest *taken, bool urgent, GError **error)
{
    g_autoptr(Manifest) manifest = taken;
    manifest->number = ledger->manifest->number + 1;
    manifest->epoch = ledger->manifest->epoch;
    if (!create_manifest(ledger, manifest, urgent, error) ||
        !supersede_manifests(ledger, manifest->number, error))
        return false;
    g_autoptr(GArray) before = listed_files(ledger->manifest);
    manifest_free(ledger->manifest);
    ledger->manifest = g_steal_pointer(&manifest);
    sweep_segments(ledger, before);
    g_autofree char *path = manifest_path(ledger->directory, ledger->manifest->number);
    disk_reserve(ledger->reserve, disk_size(path) + RESERVE_SLACK);
    return true;
}

bool ledger_commit(Ledger *ledger, Manifest *manifest, GError **error)
{
    return commit(ledger, manifest, false, error);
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

bool ledger_remove(Ledger *ledger, SegmentFilter unwanted, const void *context, GError **error)
{
    Manifest *manifest = manifest_copy(ledger->manifest);
    for (size_t i = manifest->entries->len; i-- > 0;) {
        if (unwanted(&manifest_entry(manifest, i)->summary.file, context))
            g_array_remove_index_fast(manifest->entries, i);
    }
    positions_forget_archives(manifest->positions);
    return commit(ledger, manifest, true, error);
}

static bool take_lock(Ledger *ledger, GError **error)
{
    g_autofree char *path = g_build_filename(ledger->directory, LOCK_NAME, NULL);
    g_autoptr(GError) failure = NULL;
    ledger->lock = disk_lock(path, false, &failure);
    if (failure && failure->code == ERROR_UNAVAILABLE)
        g_set_error(error, TIDINGS_ERROR, ERROR_UNAVAILABLE,
                    "another tidings process is writing to %s", ledger->directory);
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ledger->lock >= 0;
}

static Manifest *load_or_begin(const LedgerConfig *config, GError **error)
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

/* The owner before may still be committing, and win the next number. */
static bool begin_epoch(Ledger *ledger, const LedgerConfig *config, GError **error)
{
    for (int races = 0;; races++) {
        manifest_free(ledger->manifest);
        ledger->manifest = load_or_begin(config, error);
        if (!ledger->manifest)
            return false;
        ledger->manifest->epoch = ledger->manifest->number + 1;
        g_autoptr(GError) failure = NULL;
        if (commit(ledger, manifest_copy(ledger->manifest), true, &failure))
            return true;
        if (failure->code != ERROR_FENCED || races == LIMIT_MANIFEST_RACES) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

Ledger *ledger_open(const LedgerConfig *config, GError **error)
{
    g_autoptr(Ledger) ledger = g_new0(Ledger, 1);
    ledger->directory = g_strdup(config->directory);
    ledger->folder = g_build_filename(config->directory, MANIFEST_FOLDER, NULL);
    ledger->reserve = g_build_filename(ledger->folder, RESERVE_NAME, NULL);
    ledger->lock = -1;
    if (!disk_make_folder(ledger->folder, error) || (!config->shared && !take_lock(ledger, error)))
        return NULL;
    /* Listed before the commit, so that none of them can be a successor's. */
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(g_free);
    if (!find_drafts(ledger->directory, MANIFEST_FOLDER, drafts, error) ||
        !find_drafts(ledger->directory, REJECTED_FOLDER, drafts, error) ||
        !begin_epoch(ledger, config, error))
        return NULL;
    g_autoptr(GArray) files = layout_list_segments(ledger->directory, error);
    if (!files)
        return NULL;
    sweep_segments(ledger, files);
    for (size_t i = 0; i < drafts->len; i++)
        disk_remove(drafts->pdata[i]);
    return g_steal_pointer(&ledger);
}
