#include "index/store/snapshot.h"

#include "base/bitmap.h"
#include "index/store/shards.h"

typedef struct {
    Snapshot snapshot;
    atomic_size_t references;
    void *owner;
    GDestroyNotify release;
} CountedSnapshot;

Snapshot *snapshot_new(const SnapshotPart *parts, size_t count, void *owner, GDestroyNotify release)
{
    CountedSnapshot *counted = g_new(CountedSnapshot, 1);
    *counted = (CountedSnapshot){{parts, count}, 1, owner, release};
    return &counted->snapshot;
}

Snapshot *snapshot_ref(Snapshot *snapshot)
{
    atomic_fetch_add(&((CountedSnapshot *)snapshot)->references, 1);
    return snapshot;
}

void snapshot_unref(Snapshot *snapshot)
{
    CountedSnapshot *counted = (CountedSnapshot *)snapshot;
    if (!counted || atomic_fetch_sub(&counted->references, 1) > 1)
        return;
    if (counted->release)
        counted->release(counted->owner);
    g_free(counted);
}

/* The `parts` of a sharded snapshot, by which it is known. Its `owner` is then the Shards. */
static const SnapshotPart PARTS_ELSEWHERE[1];

Snapshot *snapshot_of_shards(Shards *shards, GDestroyNotify release)
{
    return snapshot_new(PARTS_ELSEWHERE, 0, shards, release);
}

Shards *snapshot_shards(const Snapshot *snapshot)
{
    return snapshot->parts == PARTS_ELSEWHERE ? ((const CountedSnapshot *)snapshot)->owner : NULL;
}

Snapshot *snapshot_fetch(Snapshot *snapshot, GError **error)
{
    Shards *shards = snapshot_shards(snapshot);
    return shards ? shards->fetch(shards, error) : snapshot_ref(snapshot);
}

Snapshot *snapshot_held_here(Snapshot *snapshot)
{
    Shards *shards = snapshot_shards(snapshot);
    return shards ? shards->held(shards) : snapshot_ref(snapshot);
}

static void find_damage(const Snapshot *snapshot, SnapshotSummary *summary)
{
    g_autoptr(GError) first = NULL;
    for (size_t i = 0; i < snapshot->part_count; i++)
        summary->damaged += !segment_is_intact(snapshot->parts[i].segment, first ? NULL : &first);
    summary->damage = first ? g_strdup(first->message) : NULL;
}

char *snapshot_damage(const Snapshot *snapshot)
{
    const Shards *shards = snapshot_shards(snapshot);
    SnapshotSummary own = {0};
    find_damage(snapshot, &own);
    G_GNUC_UNUSED g_autofree char *owned = own.damage;
    const SnapshotSummary *found = shards ? &shards->summary : &own;
    if (!found->damage || found->damaged <= 1)
        return g_strdup(found->damage);
    return g_strdup_printf("%s (and %zu more)", found->damage, found->damaged - 1);
}

static TimeRange live_range(const SnapshotPart *part)
{
    const SegmentInfo *info = segment_info(part->segment);
    if (!part->hidden)
        return (TimeRange){info->first_time, info->last_time + 1};
    uint32_t first = 0;
    uint32_t last = info->stories - 1;
    while (first < last && bitmap_get(part->hidden, first))
        first++;
    while (last > first && bitmap_get(part->hidden, last))
        last--;
    return (TimeRange){segment_time(part->segment, first), segment_time(part->segment, last) + 1};
}

TimeRange snapshot_times(const Snapshot *snapshot)
{
    const Shards *shards = snapshot_shards(snapshot);
    TimeRange times = shards ? shards->summary.times : (TimeRange){TIME_NO_END, TIME_NO_START};
    for (size_t i = 0; i < snapshot->part_count; i++) {
        if (snapshot->parts[i].live == 0)
            continue;
        TimeRange live = live_range(&snapshot->parts[i]);
        times = (TimeRange){MIN(times.from, live.from), MAX(times.to, live.to)};
    }
    return times;
}

SnapshotSummary snapshot_summarise(const Snapshot *snapshot)
{
    SnapshotSummary summary = {.segments = snapshot->part_count, .times = snapshot_times(snapshot)};
    for (size_t i = 0; i < snapshot->part_count; i++)
        summary.stories += snapshot->parts[i].live;
    find_damage(snapshot, &summary);
    return summary;
}
