#include "cluster/cluster_view.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/shard_steps.h"
#include "index/query/shard_query.h"

/* A shard's owner waits for whole leases to end, so a process that keeps reading takes new ones. */
static Lease *current_lease(Cluster *cluster)
{
    LOCK_GUARD(&cluster->lease_lock);
    int64_t now = g_get_monotonic_time();
    if (now >= cluster->lease_due) {
        cluster->lease_due = now + CLUSTER_LEASE_INTERVAL * G_TIME_SPAN_MILLISECOND;
        lease_unref(cluster->lease);
        cluster->lease = lease_take(cluster->leases);
    }
    return lease_ref(cluster->lease);
}

ClusterView *cluster_view_new(Cluster *cluster)
{
    unsigned count = cluster->metadata.shards;
    ClusterView *view = g_malloc0(sizeof *view + count * sizeof *view->shards);
    view->base.count = count;
    view->cluster = cluster;
    view->pin = held_pins_add(cluster->pins);
    view->lease = current_lease(cluster);
    return view;
}

void cluster_view_free(ClusterView *view)
{
    for (unsigned i = 0; i < view->base.count; i++)
        shard_view_clear(&view->shards[i]);
    held_pins_remove(view->cluster->pins, view->pin);
    lease_unref(view->lease);
    g_free(view);
}

bool cluster_view_equal(const ClusterView *a, const ClusterView *b)
{
    for (unsigned i = 0; i < a->base.count; i++)
        if (a->shards[i].outline.version != b->shards[i].outline.version)
            return false;
    return true;
}

bool cluster_view_is_local(const ClusterView *view)
{
    for (unsigned i = 0; i < view->base.count; i++)
        if (!view->shards[i].stories)
            return false;
    return true;
}

/* Asking the same owner again would not help, but a newer snapshot may. */
static bool blame_owner(GError *cause, GError **error)
{
    if (cluster_may_retry(cause))
        cause->code = ERROR_FENCED;
    g_propagate_error(error, cause);
    return false;
}

typedef struct {
    const ClusterView *view;
    const ShardQuery *query;
} Asking;

static bool ask_shard(void *data, unsigned number, GError **error)
{
    const Asking *asking = data;
    const ShardQuery *query = asking->query;
    const ShardView *shard = &asking->view->shards[number];
    if (shard->stories)
        return shard_query_serve(query->context, shard->stories, query->request,
                                 &query->replies[number], error);
    GError *cause = NULL;
    return shard_view_ask(shard, asking->view->cluster, number, query, &cause) ||
           blame_owner(cause, error);
}

static bool is_remote(void *data, unsigned number)
{
    return !((const Asking *)data)->view->shards[number].stories;
}

static bool ask(Shards *shards, const ShardQuery *query, GError **error)
{
    Asking asking = {(ClusterView *)shards, query};
    return shard_steps_run(&(ShardSteps){shards->count, ask_shard, is_remote, &asking}, error);
}

/* What an ordinary snapshot of several shards is made of. */
typedef struct {
    Buffer parts;
    GPtrArray *shards; /* of Snapshot */
    Lease *lease;
} CombinedParts;

static void combined_parts_free(CombinedParts *all)
{
    buffer_clear(&all->parts);
    g_ptr_array_unref(all->shards);
    lease_unref(all->lease);
    g_free(all);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CombinedParts, combined_parts_free)

static Lease *lease_of(const ClusterView *view)
{
    LOCK_GUARD(&view->cluster->lock);
    return lease_ref(view->lease);
}

static Snapshot *combine(const ClusterView *view, bool only_held, GError **error)
{
    g_autoptr(CombinedParts) all = g_new0(CombinedParts, 1);
    all->shards = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    all->lease = lease_of(view);
    for (unsigned i = 0; i < view->base.count; i++) {
        if (only_held && !view->shards[i].is_held)
            continue;
        GError *cause = NULL;
        Snapshot *shard = shard_view_fetch(&view->shards[i], view->cluster, i, &cause);
        if (!shard) {
            g_prefix_error(&cause, "shard %u: ", i);
            blame_owner(cause, error);
            return NULL;
        }
        g_ptr_array_add(all->shards, shard);
        buffer_append(&all->parts, shard->parts, shard->part_count * sizeof(SnapshotPart));
    }
    const Buffer *parts = &all->parts;
    return snapshot_new(BUFFER_ITEMS(parts, SnapshotPart), BUFFER_COUNT(parts, SnapshotPart),
                        g_steal_pointer(&all), (GDestroyNotify)combined_parts_free);
}

static Snapshot *fetch(Shards *shards, GError **error)
{
    return combine((ClusterView *)shards, false, error);
}

static Snapshot *held(Shards *shards)
{
    return combine((ClusterView *)shards, true, NULL);
}

static void list_arrivals(Shards *shards, const Shards *earlier, TimeRange range, Buffer *list)
{
    const ClusterView *view = (ClusterView *)shards;
    for (unsigned i = 0; i < shards->count; i++) {
        const ShardView *before = earlier ? &((const ClusterView *)earlier)->shards[i] : NULL;
        if (!before || before->outline.version != view->shards[i].outline.version)
            shard_view_list_arrivals(&view->shards[i], view->cluster, i, before, range, list);
    }
}

Snapshot *cluster_view_to_snapshot(ClusterView *view)
{
    SnapshotSummary sum = {.times = {TIME_NO_END, TIME_NO_START}};
    for (unsigned i = 0; i < view->base.count; i++) {
        const SnapshotSummary *shard = &view->shards[i].outline.summary;
        sum.segments += shard->segments;
        sum.stories += shard->stories;
        sum.times.from = MIN(sum.times.from, shard->times.from);
        sum.times.to = MAX(sum.times.to, shard->times.to);
        sum.damaged += shard->damaged;
        sum.damage = sum.damage ? sum.damage : shard->damage;
    }
    view->base = (Shards){view->base.count, sum, ask, fetch, held, list_arrivals};
    return snapshot_of_shards(&view->base, (GDestroyNotify)cluster_view_free);
}
