#include "index/store/volume.h"

#include "base/bitmap.h"
#include "index/time/calendar.h"

static int compare_volumes(const void *a, const void *b)
{
    int64_t first = ((const Volume *)a)->start;
    int64_t second = ((const Volume *)b)->start;
    return (first > second) - (first < second);
}

GArray *volume_add_up(GArray *volumes)
{
    g_array_sort(volumes, compare_volumes);
    Volume *items = (Volume *)(void *)volumes->data;
    size_t count = 0;
    for (size_t i = 0; i < volumes->len; i++) {
        if (count == 0 || items[count - 1].start != items[i].start) {
            items[count++] = items[i];
            continue;
        }
        items[count - 1].stories += items[i].stories;
        items[count - 1].hidden += items[i].hidden;
        items[count - 1].segments += items[i].segments;
        items[count - 1].bytes += items[i].bytes;
    }
    return g_array_set_size(volumes, count);
}

GArray *volume_by_month(const Snapshot *snapshot)
{
    GArray *volumes = g_array_new(false, false, sizeof(Volume));
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        const SegmentInfo *info = segment_info(part->segment);
        Volume volume = {info->month_start, part->live, info->stories - part->live, 1,
                         g_bytes_get_size(segment_bytes(part->segment))};
        g_array_append_val(volumes, volume);
    }
    return volume_add_up(volumes);
}

static uint64_t count_visible(const SnapshotPart *part, size_t begin, size_t end)
{
    uint64_t visible = end - begin;
    while (part->hidden && (begin = bitmap_next(part->hidden, begin, end)) < end) {
        visible--;
        begin++;
    }
    return visible;
}

GArray *volume_by_day(const Snapshot *snapshot, GError **error)
{
    g_autoptr(GArray) volumes = g_array_new(false, false, sizeof(Volume));
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const SnapshotPart *part = &snapshot->parts[i];
        const SegmentInfo *info = segment_info(part->segment);
        uint32_t begin = 0;
        for (int64_t day = calendar_floor(info->first_time, DAY_MS); day <= info->last_time;
             day += DAY_MS) {
            uint32_t end = segment_first_at(part->segment, day + DAY_MS);
            Volume volume = {.start = day, .stories = count_visible(part, begin, MAX(begin, end))};
            if (volume.stories)
                g_array_append_val(volumes, volume);
            begin = end;
        }
        if (!segment_is_intact(part->segment, error))
            return NULL;
    }
    return volume_add_up(g_steal_pointer(&volumes));
}
