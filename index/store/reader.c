#include "index/store/reader.h"

#include "index/store/catalog.h"
#include "index/store/disk.h"
#include "index/store/limits.h"
#include "index/store/stand_in.h"

Segment *store_map_segment(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = disk_map(path, error);
    return bytes ? segment_open(bytes, path, error) : NULL;
}

static StoreView *view_new(const Manifest *manifest, GArray *parts)
{
    StoreView *view = g_new(StoreView, 1);
    *view = (StoreView){
        .snapshot = catalog_new(parts)->snapshot,
        .corpus = manifest->corpus,
        .manifest = manifest->number,
        .positions = json_incref(manifest->positions),
        .reject_counts = json_incref(manifest->reject_counts),
    };
    return view;
}

static bool all_opened(const GArray *parts)
{
    for (size_t i = 0; i < parts->len; i++) {
        if (segment_is_stand_in(parts_at(parts, i)->segment))
            return false;
    }
    return true;
}

StoreView *store_read(const char *directory, int64_t from, int64_t to, GError **error)
{
    for (int races = 0;; races++) {
        g_autoptr(Manifest) manifest = manifest_load(directory, error);
        if (!manifest)
            return NULL;
        g_autoptr(GArray) parts = parts_open(directory, manifest, from, to, error);
        if (!parts)
            return NULL;
        /* A file is rightly missing if a newer manifest has replaced it. */
        if (all_opened(parts) || races == LIMIT_MANIFEST_RACES ||
            !manifest_is_stale(directory, manifest->number))
            return view_new(manifest, g_steal_pointer(&parts));
    }
}

void store_view_free(StoreView *view)
{
    if (!view)
        return;
    snapshot_unref(view->snapshot);
    json_decref(view->positions);
    json_decref(view->reject_counts);
    g_free(view);
}
