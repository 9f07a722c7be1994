/* No story is in two shards, so their segments together are a snapshot like any other, and every
 * query, watch and alert runs on it unchanged. */
#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/state.h"
#include "index/store/manifest.h"
#include "index/store/reader.h"

typedef struct {
    Buffer parts;
    GPtrArray *shards; /* of Snapshot */
} CombinedParts;

static void combined_parts_free(void *data)
{
    CombinedParts *all = data;
    buffer_clear(&all->parts);
    g_ptr_array_unref(all->shards);
    g_free(all);
}

static Snapshot *combine_listings(const Cluster *cluster)
{
    CombinedParts *all = g_new0(CombinedParts, 1);
    all->shards = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Snapshot *shard = cluster->places[i].listing.snapshot;
        g_ptr_array_add(all->shards, snapshot_ref(shard));
        buffer_append(&all->parts, shard->parts, shard->part_count * sizeof(SnapshotPart));
    }
    return snapshot_new(BUFFER_ITEMS(&all->parts, SnapshotPart),
                        BUFFER_COUNT(&all->parts, SnapshotPart), all, combined_parts_free);
}

static bool list_files(ShardSlot *slot, const ShardOwner *owner, GError **error)
{
    /* Shards have no node for as long as Kafka is away, and mapping every file again is slow. */
    if (slot->listing.manifest && !manifest_is_stale(slot->directory, slot->listing.manifest))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(StoreView) view = store_read(slot->directory, INT64_MIN, INT64_MAX, &cause);
    if (!view && (owner->epoch || cause->code != ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    listing_clear(&slot->listing);
    slot->listing.snapshot =
        view ? snapshot_ref(view->snapshot) : snapshot_new(NULL, 0, NULL, g_free);
    slot->listing.reject_counts = view ? json_incref(view->reject_counts) : NULL;
    slot->listing.manifest = view ? view->manifest : 0;
    return true;
}

static bool list_held(ShardSlot *slot, Shard *shard, GError **error)
{
    Listing listing = {0};
    if (!shard_list(shard, &listing, error))
        return false;
    listing_clear(&slot->listing);
    slot->listing = listing;
    return true;
}

static bool list_remote(ShardSlot *slot, unsigned number, const ShardOwner *owner, GError **error)
{
    if (!slot->peer)
        slot->peer = peer_new(number, slot->directory);
    g_auto(Buffer) request = {0};
    listing_ask(&slot->listing, &request);
    Slice reply;
    return peer_ask(slot->peer, owner, SHARD_REQUEST_LIST, (Slice){request.data, request.length},
                    &reply, error) &&
           listing_read(&slot->listing, slot->directory, reply, error);
}

/* The owner file is read every time, so that a node that was replaced while it was frozen asks its
 * successor, and does not answer from its own stale shard. */
static bool list_shard(Cluster *cluster, unsigned number, bool stopped, GError **error)
{
    ShardSlot *slot = &cluster->places[number];
    g_auto(ShardOwner) owner = {0};
    if (!shard_owner_read(slot->directory, &owner, error))
        return false;
    Shard *shard = cluster_borrow(cluster, number, &owner);
    if (!shard)
        return owner.url && !stopped ? list_remote(slot, number, &owner, error)
                                     : list_files(slot, &owner, error);
    bool listed = list_held(slot, shard, error);
    cluster_return(cluster, shard);
    return listed;
}

static bool list_all(Cluster *cluster, bool stopped, GError **error)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Listing *listing = &cluster->places[i].listing;
        g_autoptr(Snapshot) before = listing->snapshot ? snapshot_ref(listing->snapshot) : NULL;
        if (!list_shard(cluster, i, stopped, error)) {
            g_prefix_error(error, "shard %u: ", i);
            return false;
        }
        cluster->outdated |= listing->snapshot != before;
    }
    return true;
}

static void add_reject_counts(json_t *sum, json_t *counts)
{
    const char *kind;
    json_t *count;
    json_object_foreach(counts, kind, count)
    {
        json_int_t earlier = json_integer_value(json_object_get(sum, kind));
        json_object_set_new(sum, kind, json_integer(earlier + json_integer_value(count)));
    }
}

static void summarise(Cluster *cluster)
{
    LOCK_GUARD(&cluster->lock);
    ClusterSummary *summary = &cluster->summary;
    g_free(summary->problem);
    summary->problem = cluster->failure ? g_strdup(cluster->failure->message) : NULL;
    if (cluster->failure)
        return;
    bool current = true;
    bool taken_over = true;
    summary->lag = 0;
    summary->stories = 0;
    json_object_clear(summary->reject_counts);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        const Listing *listing = &cluster->places[i].listing;
        current &= listing->current;
        taken_over &= listing->taken_over;
        summary->lag += listing->lag;
        add_reject_counts(summary->reject_counts, listing->reject_counts);
    }
    for (size_t i = 0; i < cluster->snapshot->part_count; i++)
        summary->stories += cluster->snapshot->parts[i].live;
    summary->caught_up |= current;
    summary->taken_over |= taken_over;
}

static void attempt_snapshot(Cluster *cluster)
{
    atomic_fetch_add(&cluster->attempts, 1);
    g_clear_error(&cluster->failure);
    if (!list_all(cluster, false, &cluster->failure) && cluster->failure->code == ERROR_FENCED &&
        cluster->windows.one_shot && cluster_is_stopped(cluster)) {
        g_clear_error(&cluster->failure);
        list_all(cluster, true, &cluster->failure);
    }
    if (!cluster->failure && cluster->outdated) {
        g_clear_pointer(&cluster->snapshot, snapshot_unref);
        cluster->snapshot = combine_listings(cluster);
        cluster->outdated = false;
        if (cluster->follow)
            cluster->follow(cluster->follow_context, cluster->snapshot);
    }
    summarise(cluster);
}

/* A caller that has waited for the lock takes the result of any attempt that began after it came,
 * since that is fresh enough. */
static Snapshot *share_attempt(Cluster *cluster, GError **error)
{
    uint64_t begun = atomic_load(&cluster->attempts);
    LOCK_GUARD(&cluster->gathering);
    if (atomic_load(&cluster->attempts) == begun)
        attempt_snapshot(cluster);
    if (!cluster->failure)
        return snapshot_ref(cluster->snapshot);
    int code = cluster_may_retry(cluster->failure) ? ERROR_UNAVAILABLE : cluster->failure->code;
    g_set_error_literal(error, TIDINGS_ERROR, code, cluster->failure->message);
    return NULL;
}

Snapshot *cluster_snapshot(Cluster *cluster, bool patient, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + CLUSTER_QUERY_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        Snapshot *snapshot = share_attempt(cluster, &cause);
        if (snapshot)
            return snapshot;
        if (!patient || !cluster_may_retry(cause) || g_get_monotonic_time() >= deadline) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_usleep(CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND);
    }
}

void cluster_follow(Cluster *cluster, StoreFollower follow, void *context)
{
    LOCK_GUARD(&cluster->gathering);
    cluster->follow = follow;
    cluster->follow_context = context;
    if (follow && cluster->snapshot)
        follow(context, cluster->snapshot);
}

void cluster_summary_clear(ClusterSummary *summary)
{
    json_decref(summary->reject_counts);
    g_free(summary->problem);
}

ClusterSummary cluster_summary(Cluster *cluster)
{
    LOCK_GUARD(&cluster->lock);
    ClusterSummary summary = cluster->summary;
    summary.reject_counts = json_deep_copy(summary.reject_counts);
    summary.problem = g_strdup(summary.problem);
    return summary;
}
