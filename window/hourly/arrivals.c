#include "window/hourly/arrivals.h"

#include "base/bitmap.h"
#include "index/segment/identities.h"
#include "index/segment/story.h"
#include "window/hourly/delta.h"

enum {
    LONGEST_SOURCE = 100
};

/* A new array of the SnapshotPart that have stories from `time` on. */
static GArray *parts_reaching(const Snapshot *snapshot, int64_t time)
{
    GArray *parts = g_array_new(false, false, sizeof(SnapshotPart));
    for (size_t i = 0; snapshot && i < snapshot->part_count; i++) {
        if (segment_info(snapshot->parts[i].segment)->last_time >= time)
            g_array_append_val(parts, snapshot->parts[i]);
    }
    return parts;
}

static void list_part(const DeltaPart *part, TimeRange range, Buffer *list)
{
    const Segment *segment = part->segment;
    size_t end = segment_first_at(segment, range.to);
    size_t story = segment_first_at(segment, range.from);
    for (; (story = bitmap_next(part->among, story, end)) < end; story++) {
        if (!(story_flags(segment, (uint32_t)story) & RECORD_STREAMED))
            continue;
        Slice source = story_label(segment, (uint32_t)story, slice_of(LABEL_SOURCE));
        bytes_put_number(list, segment_time(segment, (uint32_t)story));
        bytes_put_slice(list, (Slice){source.data, MIN(source.length, LONGEST_SOURCE)});
    }
}

void arrivals_list(const Snapshot *before, const Snapshot *after, TimeRange range, Buffer *list)
{
    g_autoptr(GArray) earlier = parts_reaching(before, range.from);
    g_autoptr(GArray) later = parts_reaching(after, range.from);
    g_autoptr(GArray) delta = delta_between(&(Snapshot){(void *)earlier->data, earlier->len},
                                            &(Snapshot){(void *)later->data, later->len}, NULL);
    for (guint i = 0; delta && i < delta->len; i++) {
        const DeltaPart *part = &g_array_index(delta, DeltaPart, i);
        if (part->sign > 0)
            list_part(part, range, list);
    }
}

bool arrivals_next(ByteReader *list, TimeRange range, Arrival *arrival)
{
    arrival->time = bytes_take_number(list, range.from, range.to - 1);
    arrival->source = bytes_take_slice(list);
    return !list->failed;
}
