#include "index/store/catalog.h"

#include "base/error.h"
#include "index/store/disk.h"
#include "index/store/envelope.h"
#include "index/store/stand_in.h"

Part part_of_segment(Segment *segment)
{
    return (Part){
        .segment = segment_ref(segment),
        .file.month = segment_info(segment)->month_start,
        .arrived = g_get_monotonic_time(),
    };
}

static void part_clear(void *data)
{
    Part *part = data;
    segment_unref(part->segment);
    deletions_unref(part->deletions);
}

SegmentSummary part_summary(const Part *part)
{
    const SegmentInfo *info = segment_info(part->segment);
    return (SegmentSummary){
        .file = part->file,
        .bytes = part_bytes(part),
        .fingerprint = segment_fingerprint(part->segment),
        .first_time = info->first_time,
        .last_time = info->last_time,
        .stories = info->stories,
        .live = part_live(part),
    };
}

ManifestEntry part_entry(const Part *part)
{
    GBytes *deletions = part->deletions ? g_bytes_ref(deletions_pack(part->deletions)) : NULL;
    return (ManifestEntry){part_summary(part), deletions};
}

/* A file that the manifest lists must exist, so its absence is damage. */
static Segment *map_listed(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) bytes = disk_map(path, &failure);
    Segment *segment = bytes ? segment_open(bytes, path, &failure) : NULL;
    if (segment)
        return segment;
    if (failure->code == ERROR_NOT_FOUND)
        report_damage(path, "the file is missing", error);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static bool make_part(Segment *segment, const ManifestEntry *entry, Part *part, GError **error)
{
    *part = part_of_segment(segment);
    part->file.epoch = entry->summary.file.epoch;
    part->file.serial = entry->summary.file.serial;
    if (entry->deletions)
        part->deletions = deletions_unpack(entry->deletions, part_stories(part));
    SegmentSummary found = part_summary(part);
    if (memcmp(&found, &entry->summary, sizeof found) != 0) {
        part_clear(part);
        return report_damage(segment_name(segment),
                             "it is not the segment that the manifest describes", error);
    }
    return true;
}

bool part_open(const char *directory, const ManifestEntry *entry, Part *part, GError **error)
{
    g_autofree char *path = layout_segment_path(directory, entry->summary.file);
    g_autoptr(Segment) segment = map_listed(path, error);
    return segment && make_part(segment, entry, part, error);
}

static bool open_or_stand_in(const char *directory, const ManifestEntry *entry, Part *part,
                             GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (part_open(directory, entry, part, &cause))
        return true;
    g_autofree char *path = layout_segment_path(directory, entry->summary.file);
    g_autoptr(Segment) segment = stand_in_new(path, &entry->summary, cause, error);
    return segment && make_part(segment, entry, part, error);
}

GArray *parts_new(void)
{
    GArray *parts = g_array_new(false, false, sizeof(Part));
    g_array_set_clear_func(parts, part_clear);
    return parts;
}

void parts_add_copy(GArray *parts, const Part *part)
{
    segment_ref(part->segment);
    deletions_ref(part->deletions);
    g_array_append_vals(parts, part, 1);
}

GArray *parts_copy(const GArray *parts)
{
    GArray *copy = parts_new();
    for (size_t i = 0; i < parts->len; i++)
        parts_add_copy(copy, parts_at(parts, i));
    return copy;
}

static int compare_parts(const void *a, const void *b)
{
    const Part *first = a;
    const Part *second = b;
    if (first->file.month != second->file.month)
        return first->file.month < second->file.month ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

bool parts_find(GArray *parts, const Part *wanted, guint *index)
{
    return g_array_binary_search(parts, wanted, compare_parts, index);
}

GArray *parts_open(const char *directory, const Manifest *manifest, int64_t from, int64_t to,
                   GError **error)
{
    g_autoptr(GArray) parts = parts_new();
    for (size_t i = 0; i < manifest->entries->len; i++) {
        const ManifestEntry *entry = manifest_entry(manifest, i);
        if (entry->summary.last_time < from || entry->summary.first_time >= to)
            continue;
        Part part;
        if (!open_or_stand_in(directory, entry, &part, error))
            return NULL;
        g_array_append_val(parts, part);
    }
    return g_steal_pointer(&parts);
}

typedef struct {
    Catalog catalog;
    SnapshotPart visible[];
} CatalogBlock;

static void catalog_free(void *data)
{
    g_array_unref(((Catalog *)data)->parts);
    g_free(data);
}

static void count_part(Catalog *catalog, const Part *part)
{
    catalog->stories += part_live(part);
    catalog->outdated_segments += segment_is_outdated(part->segment);
    if (part_is_written(part)) {
        catalog->written_bytes += part_bytes(part);
    } else {
        catalog->unwritten_segments++;
        catalog->unwritten_bytes += part_bytes(part);
        catalog->unwritten_stories += part_live(part);
    }
}

Catalog *catalog_new(GArray *parts)
{
    for (size_t i = parts->len; i-- > 0;) {
        if (part_dropped(parts_at(parts, i)) == part_stories(parts_at(parts, i)))
            g_array_remove_index_fast(parts, i);
    }
    g_array_sort(parts, compare_parts);
    CatalogBlock *block = g_malloc0(sizeof(CatalogBlock) + parts->len * sizeof(SnapshotPart));
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts_at(parts, i);
        const uint64_t *hidden = part->deletions ? part->deletions->hidden : NULL;
        block->visible[i] = (SnapshotPart){part->segment, hidden, part_live(part)};
        count_part(&block->catalog, part);
    }
    block->catalog.parts = parts;
    block->catalog.snapshot = snapshot_new(block->visible, parts->len, block, catalog_free);
    return &block->catalog;
}

Catalog *catalog_ref(Catalog *catalog)
{
    snapshot_ref(catalog->snapshot);
    return catalog;
}

void catalog_unref(Catalog *catalog)
{
    if (catalog)
        snapshot_unref(catalog->snapshot);
}
