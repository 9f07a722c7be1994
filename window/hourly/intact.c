#include "window/hourly/intact.h"

typedef struct {
    Snapshot *whole; /* keeps the segments and their bitmaps alive */
    Buffer parts;
} IntactParts;

static void intact_parts_free(void *data)
{
    IntactParts *intact = data;
    snapshot_unref(intact->whole);
    buffer_clear(&intact->parts);
    g_free(intact);
}

Snapshot *intact_snapshot(Snapshot *snapshot, Buffer *lost)
{
    IntactParts *intact = g_new0(IntactParts, 1);
    intact->whole = snapshot_ref(snapshot);
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        const SegmentInfo *info = segment_info(part->segment);
        if (segment_is_intact(part->segment, NULL)) {
            BUFFER_PUSH(&intact->parts, SnapshotPart, *part);
        } else if (lost) {
            LostHours hours = {hour_of(info->first_time), hour_of(info->last_time)};
            BUFFER_PUSH(lost, LostHours, hours);
        }
    }
    return snapshot_new(BUFFER_ITEMS(&intact->parts, SnapshotPart),
                        BUFFER_COUNT(&intact->parts, SnapshotPart), intact, intact_parts_free);
}

bool lost_hours_overlap(const Buffer *lost, Hour first, Hour last)
{
    for (size_t i = 0; i < BUFFER_COUNT(lost, LostHours); i++) {
        const LostHours *hours = &BUFFER_ITEMS(lost, LostHours)[i];
        if (hours->first <= last && first <= hours->last)
            return true;
    }
    return false;
}
