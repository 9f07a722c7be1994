/* No story is in two shards, so their segments together are a snapshot like any other, and every
 * query, watch and alert runs on it unchanged. */
#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/state.h"
#include "index/store/manifest.h"
#include "index/store/reader.h"

#include <sys/time.h>

enum {
    /* Milliseconds between the leases that a process takes. Each costs a file and a thread, and a
     * replaced segment outlives its last reader by this much. */
    CLUSTER_LEASE_INTERVAL = 5000
};

struct CombinedParts {
    Buffer parts;
    GPtrArray *shards; /* of Snapshot */
    Lease *lease;      /* taken before the last attempt that found these parts current */
};

static void combined_parts_free(void *data)
{
    CombinedParts *all = data;
    buffer_clear(&all->parts);
    g_ptr_array_unref(all->shards);
    lease_unref(all->lease);
    g_free(all);
}

static CombinedParts *combined_parts_new(void)
{
    CombinedParts *all = g_new0(CombinedParts, 1);
    all->shards = g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_unref);
    return all;
}

static void combined_parts_add(CombinedParts *all, Snapshot *shard)
{
    g_ptr_array_add(all->shards, snapshot_ref(shard));
    buffer_append(&all->parts, shard->parts, shard->part_count * sizeof(SnapshotPart));
}

/* Takes `all`. */
static Snapshot *snapshot_of_combined(CombinedParts *all)
{
    return snapshot_new(BUFFER_ITEMS(&all->parts, SnapshotPart),
                        BUFFER_COUNT(&all->parts, SnapshotPart), all, combined_parts_free);
}

static Snapshot *combine_listings(Cluster *cluster)
{
    cluster->combined = combined_parts_new();
    for (unsigned i = 0; i < cluster->metadata.shards; i++)
        combined_parts_add(cluster->combined, cluster->places[i].listing.snapshot);
    return snapshot_of_combined(cluster->combined);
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

static bool list_remote(ShardSlot *slot, unsigned number, const ShardOwner *owner, int64_t deadline,
                        GError **error)
{
    if (!slot->peer)
        slot->peer = peer_new(number, slot->directory);
    peer_set_deadline(slot->peer, deadline);
    g_auto(Buffer) request = {0};
    listing_ask(&slot->listing, &request);
    Slice reply;
    return peer_ask(slot->peer, owner, SHARD_REQUEST_LIST, (Slice){request.data, request.length},
                    &reply, error) &&
           listing_read(&slot->listing, slot->directory, reply, error);
}

/* The owner file is read every time, so that a node that was replaced while it was frozen asks its
 * successor, and does not answer from its own stale shard. */
static bool list_shard(Cluster *cluster, unsigned number, bool stopped, int64_t deadline,
                       GError **error)
{
    ShardSlot *slot = &cluster->places[number];
    g_auto(ShardOwner) owner = {0};
    if (!shard_owner_read(slot->directory, &owner, error))
        return false;
    Shard *shard = cluster_borrow(cluster, number, &owner);
    if (!shard)
        return owner.url && !stopped ? list_remote(slot, number, &owner, deadline, error)
                                     : list_files(slot, &owner, error);
    bool listed = list_held(slot, shard, error);
    cluster_return(cluster, shard);
    return listed;
}

static bool list_all(Cluster *cluster, bool stopped, int64_t deadline, GError **error)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Listing *listing = &cluster->places[i].listing;
        g_autoptr(Snapshot) before = listing->snapshot ? snapshot_ref(listing->snapshot) : NULL;
        atomic_store(&cluster->awaited_shard, i);
        if (!list_shard(cluster, i, stopped, deadline, error)) {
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
    GString *notices = g_string_new(NULL);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        const Listing *listing = &cluster->places[i].listing;
        current &= listing->current;
        taken_over &= listing->taken_over;
        summary->lag += listing->lag;
        add_reject_counts(summary->reject_counts, listing->reject_counts);
        g_string_append(notices, listing->notices ? listing->notices : "");
    }
    g_free(summary->notices);
    summary->notices = g_string_free(notices, false);
    g_free(summary->damage);
    summary->damage = snapshot_damage(cluster->snapshot);
    for (size_t i = 0; i < cluster->snapshot->part_count; i++)
        summary->stories += cluster->snapshot->parts[i].live;
    summary->caught_up |= current;
    summary->taken_over |= taken_over;
}

/* A shard's owner waits for whole leases to end, so a process that keeps reading takes new ones. */
static void take_lease_if_due(Cluster *cluster)
{
    int64_t now = g_get_monotonic_time();
    if (now < cluster->lease_due)
        return;
    cluster->lease_due = now + CLUSTER_LEASE_INTERVAL * G_TIME_SPAN_MILLISECOND;
    lease_unref(cluster->lease);
    cluster->lease = lease_take(cluster->leases);
}

static void adopt_listings(Cluster *cluster)
{
    bool changed = cluster->outdated;
    if (changed) {
        g_clear_pointer(&cluster->snapshot, snapshot_unref);
        cluster->snapshot = combine_listings(cluster);
        cluster->outdated = false;
    }
    Lease *earlier = cluster->combined->lease;
    cluster->combined->lease = lease_ref(cluster->lease);
    lease_unref(earlier);
    if (changed && cluster->follow)
        cluster->follow(cluster->follow_context, cluster->snapshot);
}

/* The caller holds `gathering`. */
static bool attempt_snapshot(Cluster *cluster, int64_t deadline, GError **error)
{
    uint64_t attempt = atomic_fetch_add(&cluster->attempts, 1) + 1;
    take_lease_if_due(cluster);
    g_autoptr(GError) failure = NULL;
    if (!list_all(cluster, false, deadline, &failure) && failure->code == ERROR_FENCED &&
        cluster->windows.one_shot && cluster_is_stopped_by(cluster, deadline)) {
        g_clear_error(&failure);
        list_all(cluster, true, deadline, &failure);
    }
    /* That one caller ran out of time says nothing about the shards, so it is not shared. */
    if (failure && g_get_monotonic_time() >= deadline)
        return FAIL(error, ERROR_UNAVAILABLE, "the time ran out while waiting for %s",
                    failure->message);
    if (!failure)
        adopt_listings(cluster);
    g_clear_error(&cluster->failure);
    cluster->failure = g_steal_pointer(&failure);
    cluster->concluded = attempt;
    summarise(cluster);
    return true;
}

static bool lock_by(Cluster *cluster, int64_t deadline, GError **error)
{
    if (deadline == NO_DEADLINE)
        return pthread_mutex_lock(&cluster->gathering) == 0;
    struct timespec until;
    int64_t real = g_get_real_time() + deadline - g_get_monotonic_time();
    TIMEVAL_TO_TIMESPEC((&(struct timeval){real / G_USEC_PER_SEC, real % G_USEC_PER_SEC}), &until);
    return pthread_mutex_timedlock(&cluster->gathering, &until) == 0 ||
           FAIL(error, ERROR_UNAVAILABLE, "the time ran out while waiting for shard %u",
                atomic_load(&cluster->awaited_shard));
}

/* A caller that has waited for the lock takes the result of any attempt that began after it came,
 * since that is fresh enough. */
static Snapshot *share_attempt(Cluster *cluster, int64_t deadline, GError **error)
{
    uint64_t begun = atomic_load(&cluster->attempts);
    if (!lock_by(cluster, deadline, error))
        return NULL;
    bool concluded = cluster->concluded > begun || attempt_snapshot(cluster, deadline, error);
    const GError *failure = cluster->failure;
    if (concluded && failure)
        g_set_error_literal(error, TIDINGS_ERROR,
                            cluster_may_retry(failure) ? ERROR_UNAVAILABLE : failure->code,
                            failure->message);
    Snapshot *snapshot = concluded && !failure ? snapshot_ref(cluster->snapshot) : NULL;
    pthread_mutex_unlock(&cluster->gathering);
    return snapshot;
}

Snapshot *cluster_snapshot(Cluster *cluster, GError **error)
{
    return share_attempt(cluster, NO_DEADLINE, error);
}

Snapshot *cluster_await_snapshot(Cluster *cluster, int64_t deadline, GError **error)
{
    const int64_t pause = CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND;
    int64_t usual = g_get_monotonic_time() + CLUSTER_QUERY_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    int64_t last_attempt = MIN(usual, deadline - pause);
    for (;;) {
        g_autoptr(GError) cause = NULL;
        Snapshot *snapshot = share_attempt(cluster, deadline, &cause);
        if (snapshot)
            return snapshot;
        if (!cluster_may_retry(cause) || g_get_monotonic_time() >= last_attempt) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_usleep(pause);
    }
}

Snapshot *cluster_durable_snapshot(Cluster *cluster, GError **error)
{
    CombinedParts *all = combined_parts_new();
    all->lease = lease_take(cluster->leases);
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        ShardSlot slot = {.directory = cluster->places[i].directory};
        if (!list_files(&slot, &(ShardOwner){0}, error)) {
            combined_parts_free(all);
            return NULL;
        }
        combined_parts_add(all, slot.listing.snapshot);
        listing_clear(&slot.listing);
    }
    return snapshot_of_combined(all);
}

void cluster_follow(Cluster *cluster, StoreFollower follow, void *context)
{
    LOCK_GUARD(&cluster->gathering);
    cluster->follow = follow;
    cluster->follow_context = context;
    if (follow && cluster->snapshot)
        follow(context, cluster->snapshot);
}

ClusterSummary cluster_summary(Cluster *cluster)
{
    LOCK_GUARD(&cluster->lock);
    ClusterSummary summary = cluster->summary;
    summary.reject_counts = json_deep_copy(summary.reject_counts);
    summary.problem = g_strdup(summary.problem);
    summary.damage = g_strdup(summary.damage);
    summary.notices = g_strdup(summary.notices);
    return summary;
}
