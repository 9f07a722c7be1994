/* All stories at one moment, in memory and on disk. A snapshot is immutable and reference-counted,
 * so any thread may hold one for as long as it likes. It is all that a query sees of the store. A
 * segment may be outdated: whoever reads its terms gets it from segment_for_queries (rebuild.h).
 * shards.h has a second kind of snapshot, whose stories are with other processes. */
#pragma once

#include "index/segment/segment.h"
#include "index/time/calendar.h"

typedef struct {
    Segment *segment;
    const uint64_t *hidden; /* a bitmap of replaced stories and tombstones; NULL if none is */
    uint32_t live;          /* stories that are not hidden */
} SnapshotPart;

typedef struct {
    const SnapshotPart *parts; /* in no particular order; their times may overlap */
    size_t part_count;
} Snapshot;

/* Wraps `parts`, which stay valid until `release(owner)` is called with the last reference. */
Snapshot *snapshot_new(const SnapshotPart *parts, size_t count, void *owner,
                       GDestroyNotify release);
Snapshot *snapshot_ref(Snapshot *snapshot);
void snapshot_unref(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

/* Says which segments are known to be damaged or missing, in a new string; NULL if none is. */
char *snapshot_damage(const Snapshot *snapshot);

/* From the time of the first live story to just after that of the last. If there is none, it is
 * from TIME_NO_END to TIME_NO_START. */
TimeRange snapshot_times(const Snapshot *snapshot);

/* Whether the range meets the time from the segment's first story to its last. */
static inline bool segment_overlaps(const Segment *segment, TimeRange range)
{
    const SegmentInfo *info = segment_info(segment);
    return info->first_time < range.to && info->last_time >= range.from;
}

/* What can be said of a snapshot without its segments. */
typedef struct {
    size_t segments;
    uint64_t stories; /* that are live */
    TimeRange times;  /* as snapshot_times gives them */
    size_t damaged;   /* segments */
    char *damage;     /* the error of the first of those, or NULL; its holder frees it */
} SnapshotSummary;

/* `snapshot` is an ordinary one. */
SnapshotSummary snapshot_summarise(const Snapshot *snapshot);
