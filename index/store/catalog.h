/* The store's segments at one moment, with the details that a Snapshot leaves out. A catalog is
 * immutable and reference-counted. To change it, edit a copy of its parts and make a new one. */
#pragma once

#include "index/store/deletions.h"
#include "index/store/manifest.h"

typedef struct {
    Segment *segment;
    Deletions *deletions;
    SegmentFile file;
    uint64_t id;     /* stays the same for as long as the stories keep their numbers */
    int64_t arrived; /* monotonic microseconds: when its newest story came, or the store opened */
} Part;

static inline bool part_is_written(const Part *part)
{
    return part->file.epoch != 0;
}

static inline size_t part_bytes(const Part *part)
{
    return g_bytes_get_size(segment_bytes(part->segment));
}

static inline uint32_t part_stories(const Part *part)
{
    return segment_info(part->segment)->stories;
}

static inline uint32_t part_live(const Part *part)
{
    return part_stories(part) - (part->deletions ? part->deletions->hidden_count : 0);
}

static inline uint32_t part_dropped(const Part *part)
{
    return part->deletions ? part->deletions->dropped_count : 0;
}

/* An unwritten part with a reference to `segment`, and no id yet. */
Part part_of_segment(Segment *segment);

/* Maps an entry's file. ERROR_DAMAGED if it is missing or is not what the entry describes. */
bool part_open(const char *directory, const ManifestEntry *entry, Part *part, GError **error);

SegmentSummary part_summary(const Part *part);

/* The caller owns the entry's deletions. */
ManifestEntry part_entry(const Part *part);

/* Arrays of Part, which own a reference to each segment and its deletions. */
GArray *parts_new(void);
GArray *parts_copy(const GArray *parts);
void parts_add_copy(GArray *parts, const Part *part);

static inline Part *parts_at(const GArray *parts, size_t index)
{
    return &g_array_index(parts, Part, index);
}

/* Where the part with the month and id of `wanted` is, in an array in a catalog's order. */
bool parts_find(GArray *parts, const Part *wanted, guint *index);

/* Opens the entries with a time in [from, to). One whose file cannot be opened gets a stand-in
 * (stand_in.h). */
GArray *parts_open(const char *directory, const Manifest *manifest, int64_t from, int64_t to,
                   GError **error);

typedef struct {
    GArray *parts;      /* by month, then id */
    Snapshot *snapshot; /* the same parts; the catalog shares its reference count */
    size_t outdated_segments;
    size_t unwritten_segments;
    size_t unwritten_bytes;
    uint64_t unwritten_stories;
    uint64_t written_bytes;
    uint64_t stories;
} Catalog;

/* Takes `parts`, and leaves out those whose every story is dropped. */
Catalog *catalog_new(GArray *parts);
Catalog *catalog_ref(Catalog *catalog);
void catalog_unref(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_unref)
