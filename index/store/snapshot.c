#include "index/store/snapshot.h"

#include <stdatomic.h>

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

char *snapshot_damage(const Snapshot *snapshot)
{
    g_autoptr(GError) first = NULL;
    size_t damaged = 0;
    for (size_t i = 0; i < snapshot->part_count; i++)
        damaged += !segment_is_intact(snapshot->parts[i].segment, first ? NULL : &first);
    if (!first)
        return NULL;
    return damaged == 1 ? g_strdup(first->message)
                        : g_strdup_printf("%s (and %zu more)", first->message, damaged - 1);
}
