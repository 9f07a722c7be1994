/* A commit writes one whole catalog: its unwritten segments, the rejects that came with them, and
 * then the manifest. Ingest and merges go on meanwhile, and are left for the next. */
#include "base/error.h"
#include "index/store/reader.h"
#include "index/store/store_internal.h"
#include "index/store/tone_cache.h"

bool store_may_commit(const Store *store, GError **error)
{
    if (store->failure)
        g_propagate_error(error, g_error_copy(store->failure));
    return !store->failure;
}

bool store_conclude_commit(Store *store, GError *failure, GError **error)
{
    if (failure) {
        if (failure->code != ERROR_DISK_FULL)
            store->failure = g_error_copy(failure);
        g_propagate_error(error, failure);
        return false;
    }
    const Manifest *manifest = committer_manifest(store->committer);
    LOCK_GUARD(&store->lock);
    json_decref(store->committed_positions);
    store->committed_positions = json_deep_copy(manifest->positions);
    store->statistics.manifest = manifest->number;
    return true;
}

/* Writes a part's segment, and replaces it in the part by a map of the file. */
static bool write_part(Store *store, DiskBatch *batch, Part *part, GError **error)
{
    part->file.epoch = committer_manifest(store->committer)->epoch;
    part->file.serial = ++store->last_serial;
    g_autofree char *path = layout_segment_path(store->directory, part->file);
    if (!disk_batch_write(batch, path, slice_of_bytes(segment_bytes(part->segment)), error))
        return false;
    Segment *mapped = store_map_segment(path, error);
    if (!mapped)
        return false;
    segment_unref(part->segment);
    part->segment = mapped;
    return true;
}

static bool write_rejects(Store *store, const Manifest *manifest, GError **error)
{
    if (store->unwritten_rejects.lines.length == 0)
        return true;
    if (!committer_add_rejects(store->committer, &store->unwritten_rejects, manifest, error))
        return false;
    rejects_clear(&store->unwritten_rejects);
    return true;
}

/* Takes ownership of `taken`. On success every one of `parts` has been written. */
static bool write_catalog(Store *store, DiskBatch *batch, GArray *parts, Manifest *taken,
                          GError **error)
{
    g_autoptr(Manifest) manifest = taken;
    for (size_t i = 0; i < parts->len; i++) {
        Part *part = parts_at(parts, i);
        if (!part_is_written(part) && !write_part(store, batch, part, error))
            return false;
        ManifestEntry entry = part_entry(part);
        g_array_append_val(manifest->entries, entry);
    }
    return disk_batch_sync(batch, error) && write_rejects(store, manifest, error) &&
           committer_commit(store->committer, g_steal_pointer(&manifest), error);
}

/* Swaps segments in memory for their files, unless a merge or a rebuild has replaced them since. */
static void switch_to_files(Store *store, GArray *written)
{
    LOCK_GUARD(&store->editing);
    GArray *parts = parts_copy(store->catalog->parts);
    for (size_t i = 0; i < parts->len; i++) {
        Part *part = parts_at(parts, i);
        guint index;
        if (part_is_written(part) || !parts_find(written, part, &index) ||
            segment_fingerprint(parts_at(written, index)->segment) !=
                segment_fingerprint(part->segment))
            continue;
        segment_unref(part->segment);
        part->segment = segment_ref(parts_at(written, index)->segment);
        part->file = parts_at(written, index)->file;
    }
    store_publish(store, parts, NULL);
}

/* Saves the tone caches of the parts that this owner has written since `last_serial`. */
static void save_tones(const GArray *parts, uint64_t last_serial, uint64_t epoch)
{
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts_at(parts, i);
        if (part->file.epoch == epoch && part->file.serial > last_serial)
            tone_cache_note_written(part->segment);
    }
}

static void count_flush(Store *store, uint64_t changes, int64_t started)
{
    double seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC;
    LOCK_GUARD(&store->lock);
    store->committed_changes = changes;
    store->statistics.flushes++;
    store->statistics.flush_seconds += seconds;
    store->statistics.last_flush_seconds = seconds;
    store->statistics.last_flush_time = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

bool store_commit(Store *store, GError **error)
{
    LOCK_GUARD(&store->committing);
    if (!store_may_commit(store, error))
        return false;
    committer_sweep(store->committer);
    if (!store_statistics(store).dirty)
        return true;
    int64_t started = g_get_monotonic_time();

    pthread_mutex_lock(&store->lock);
    Catalog *catalog = catalog_ref(store->catalog);
    Manifest *manifest = store_describe(store);
    uint64_t changes = store->changes;
    g_auto(Rejects) rejects = store->rejects;
    store->rejects = (Rejects){0};
    pthread_mutex_unlock(&store->lock);

    rejects_append(&store->unwritten_rejects, &rejects);
    g_autoptr(GArray) parts = parts_copy(catalog->parts);
    bool upgraded = catalog->outdated_segments == 0;
    catalog_unref(catalog);
    g_autoptr(DiskBatch) batch = disk_batch_new(store->directory);
    uint64_t last_serial = store->last_serial;
    GError *failure = NULL;
    /* After any other failure the manifest may have been created, so its files must stay. */
    if (!write_catalog(store, batch, parts, manifest, &failure) && failure->code == ERROR_DISK_FULL)
        disk_batch_discard(batch);
    if (!store_conclude_commit(store, failure, error))
        return false;
    switch_to_files(store, parts);
    save_tones(parts, last_serial, committer_manifest(store->committer)->epoch);
    committer_sweep(store->committer);
    count_flush(store, changes, started);
    if (upgraded && atomic_exchange(&store->upgrading, false))
        g_message("finished upgrading %s", store->directory);
    return true;
}

static void publish_without(Store *store, SegmentFilter unwanted, const void *context,
                            GArray *removed)
{
    LOCK_GUARD(&store->editing);
    GArray *kept = parts_new();
    for (size_t i = 0; i < store->catalog->parts->len; i++) {
        const Part *part = parts_at(store->catalog->parts, i);
        parts_add_copy(unwanted(&part->file, context) ? removed : kept, part);
    }
    store_publish(store, kept, NULL);
    LOCK_GUARD(&store->lock);
    positions_forget_archives(store->positions);
}

bool store_remove(Store *store, SegmentFilter unwanted, const void *context, GArray *removed,
                  GError **error)
{
    LOCK_GUARD(&store->committing);
    if (!store_may_commit(store, error))
        return false;
    GError *failure = NULL;
    committer_remove(store->committer, unwanted, context, &failure);
    if (!store_conclude_commit(store, failure, error))
        return false;
    publish_without(store, unwanted, context, removed);
    committer_sweep(store->committer);
    return true;
}
