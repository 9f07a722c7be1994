#include "index/store/maintenance.h"

#include "base/error.h"
#include "index/store/merge.h"
#include "index/store/side_file.h"
#include "index/store/store_internal.h"

static size_t count_in_month(Store *store, int64_t month)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    size_t count = 0;
    for (size_t i = 0; i < catalog->parts->len; i++)
        count += parts_at(catalog->parts, i)->file.month == month;
    return count;
}

/* Commits from time to time, so that the results do not pile up in memory. */
static bool carry_out(Store *store, Merge *merge, GError **error)
{
    if (!merge_run(merge, error))
        return false;
    merge_finish(merge, store);
    return store_statistics(store).window_bytes < store->merge_bytes / 2 ||
           store_commit(store, error);
}

static bool upgrade_all(Store *store, GError **error)
{
    for (;;) {
        g_autoptr(Merge) merge = merge_plan_upgrade(store);
        if (!merge)
            return true;
        if (!carry_out(store, merge, error))
            return false;
    }
}

static bool merge_all(Store *store, GError **error)
{
    MergeSearch search = {.mode = MERGE_FULL, .from = INT64_MIN};
    size_t merges_left = 0;
    for (;;) {
        g_autoptr(Merge) merge = merge_plan(store, search);
        if (!merge)
            return true;
        /* A month that keeps getting stories gets no more merges than it had segments. */
        if (merge_month(merge) != search.from) {
            search.from = merge_month(merge);
            merges_left = count_in_month(store, search.from);
        }
        if (merges_left-- <= 1)
            search.from++;
        if (!carry_out(store, merge, error))
            return false;
    }
}

/* Merges skip segments that are known to be damaged, so `compact` reports them here. */
static bool all_undamaged(Store *store, GError **error)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    for (size_t i = 0; i < catalog->parts->len; i++) {
        if (!segment_is_intact(parts_at(catalog->parts, i)->segment, error))
            return false;
    }
    return true;
}

bool store_compact(Store *store, CompactReport *report, GError **error)
{
    StoreStatistics before = store_statistics(store);
    if (!upgrade_all(store, error) || !merge_all(store, error) || !store_commit(store, error) ||
        !all_undamaged(store, error))
        return false;
    StoreStatistics after = store_statistics(store);
    *report = (CompactReport){
        .segments_before = before.segments,
        .segments_after = after.segments,
        .bytes_before = before.disk_bytes + before.window_bytes,
        .bytes_after = after.disk_bytes + after.window_bytes,
    };
    return true;
}

static bool is_before(const SegmentFile *file, const void *month)
{
    return file->month < *(const int64_t *)month;
}

static bool holds_any_before(Store *store, int64_t month)
{
    g_autoptr(Catalog) catalog = store_catalog(store);
    return catalog->parts->len && parts_at(catalog->parts, 0)->file.month < month;
}

static bool remove_months(Store *store, PruneReport *report, GError **error)
{
    g_autoptr(GArray) removed = parts_new();
    if (!store_remove(store, is_before, &report->before, removed, error))
        return false;
    report->segments = removed->len;
    for (size_t i = 0; i < removed->len; i++) {
        const Part *part = parts_at(removed, i);
        report->months += i == 0 || part->file.month != part[-1].file.month;
        report->stories += part_live(part);
        report->bytes += part_bytes(part);
    }
    return true;
}

bool store_prune(Store *store, int64_t before, PruneReport *report, GError **error)
{
    *report = (PruneReport){.before = layout_month_of(before)};
    if (!holds_any_before(store, report->before))
        return true;
    if (!remove_months(store, report, error))
        return false;
    /* Stories that were only in memory may have been pruned. Committing their positions keeps a
     * restart from reading them again. */
    g_autoptr(GError) failure = NULL;
    if (store_commit(store, &failure) || failure->code == ERROR_DISK_FULL)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool backup_may_go_to(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = disk_list(path, error);
    if (names && names->len) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "%s is not empty; a backup needs a new or empty folder", path);
        return false;
    }
    return names != NULL;
}

static bool make_empty_folder(const char *path, GError **error)
{
    g_autofree char *manifests = g_build_filename(path, MANIFEST_FOLDER, NULL);
    return backup_may_go_to(path, error) && disk_make_data_directory(path, error) &&
           disk_make_folder(manifests, error);
}

/* Copies from the maps, which stay readable when a merge has deleted the files. */
static bool copy_segments(const Catalog *catalog, const char *target, Manifest *manifest,
                          GError **error)
{
    g_autoptr(DiskBatch) batch = disk_batch_new(target);
    for (size_t i = 0; i < catalog->parts->len; i++) {
        Part part = *parts_at(catalog->parts, i);
        part.file.epoch = manifest->epoch;
        part.file.serial = part.id;
        g_autofree char *path = layout_segment_path(target, part.file);
        if (!segment_verify(part.segment, error) ||
            !disk_batch_write(batch, path, slice_of_bytes(segment_bytes(part.segment)), error))
            return false;
        ManifestEntry entry = part_entry(&part);
        g_array_append_val(manifest->entries, entry);
    }
    return disk_batch_sync(batch, error);
}

bool store_backup(Store *store, const char *target, BackupReport *report, GError **error)
{
    pthread_mutex_lock(&store->lock);
    g_autoptr(Catalog) catalog = catalog_ref(store->catalog);
    g_autoptr(Manifest) manifest = store_describe(store);
    pthread_mutex_unlock(&store->lock);
    manifest->number = manifest->epoch = 1;
    *report = (BackupReport){catalog->parts->len, catalog->stories,
                             catalog->written_bytes + catalog->unwritten_bytes};
    /* The manifest comes last, so that a backup that was cut short does not open. */
    return make_empty_folder(target, error) && copy_segments(catalog, target, manifest, error) &&
           side_files_copy(store->directory, target, error) &&
           manifest_create(target, manifest, error);
}
