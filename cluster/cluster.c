#include "cluster/state.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "index/store/disk.h"

Cluster *cluster_open(const char *directory, const WindowConfig *windows, GError **error)
{
    ClusterMetadata metadata = {0};
    if (!cluster_metadata_read(directory, &metadata, error))
        return NULL;
    Cluster *cluster = g_new(Cluster, 1);
    *cluster = (Cluster){
        .directory = g_strdup(directory),
        .leases = g_build_filename(directory, LEASE_FOLDER, NULL),
        .metadata = metadata,
        .windows = *windows,
        .slots = g_new0(ShardSlot, metadata.shards),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .returned = PTHREAD_COND_INITIALIZER,
        .summary = {.reject_counts = json_object()},
        .pins = held_pins_new(),
        .lease_lock = PTHREAD_MUTEX_INITIALIZER,
        .gathering = PTHREAD_MUTEX_INITIALIZER,
    };
    for (unsigned i = 0; i < metadata.shards; i++)
        cluster->slots[i] = (ShardSlot){
            .directory = cluster_metadata_shard_path(directory, i),
            .files_lock = PTHREAD_MUTEX_INITIALIZER,
            .listing_lock = PTHREAD_MUTEX_INITIALIZER,
        };
    return cluster;
}

void cluster_summary_clear(ClusterSummary *summary)
{
    json_decref(summary->reject_counts);
    g_free(summary->problem);
    g_free(summary->damage);
    g_free(summary->notices);
}

bool cluster_close(Cluster *cluster, GError **error)
{
    cluster_release_snapshot(cluster);
    bool closed = true;
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        ShardSlot *slot = &cluster->slots[i];
        if (slot->held)
            closed &= shard_close(slot->held, closed ? error : NULL);
        g_clear_pointer(&slot->counter, shard_counter_free);
        g_queue_clear_full(&slot->peers, (GDestroyNotify)peer_free);
        g_clear_pointer(&slot->files, store_view_free);
        listing_clear(&slot->listing);
        g_free(slot->listed_damage);
        g_free(slot->directory);
    }
    g_clear_pointer(&cluster->watch_list, shared_watch_list_free);
    held_pins_free(cluster->pins);
    lease_unref(cluster->lease);
    g_clear_error(&cluster->failure);
    cluster_summary_clear(&cluster->summary);
    cluster_metadata_clear(&cluster->metadata);
    g_free(cluster->slots);
    g_free(cluster->leases);
    g_free(cluster->directory);
    g_free(cluster);
    return closed;
}

const ClusterMetadata *cluster_metadata(const Cluster *cluster)
{
    return &cluster->metadata;
}

bool cluster_take(Cluster *cluster, unsigned number, const char *url, GError **error)
{
    WindowConfig config = cluster->windows;
    config.directory = cluster->slots[number].directory;
    config.shared = url != NULL;
    config.leases = cluster->leases;
    config.on_failure = NULL;
    /* Shards work side by side, so between them they need no more than twice the threads. */
    unsigned threads = config.threads ? config.threads : g_get_num_processors();
    config.threads = CLAMP(2 * threads / cluster->metadata.shards, 1, threads);
    /* A shard belongs to the owner of the cluster's directory, whoever creates it. */
    Shard *shard = disk_make_folder(config.directory, error)
                       ? shard_open(&config, cluster->metadata.corpus, url, error)
                       : NULL;
    if (shard)
        shard->counter = cluster->slots[number].counter;
    LOCK_GUARD(&cluster->lock);
    cluster->slots[number].held = shard;
    return shard != NULL;
}

Shard *cluster_give_up(Cluster *cluster, unsigned number)
{
    LOCK_GUARD(&cluster->lock);
    Shard *shard = g_steal_pointer(&cluster->slots[number].held);
    /* A long query must not hold up the next owner, so it is stopped, and starts again there. */
    if (shard)
        shard_pins_close(shard->pins);
    while (shard && shard->borrowers)
        pthread_cond_wait(&cluster->returned, &cluster->lock);
    if (shard) {
        WindowCounts counts = window_statistics(shard->window).counts;
        window_counts_add(&cluster->departed, &counts);
    }
    return shard;
}

Shard *cluster_borrow(Cluster *cluster, unsigned number, const ShardOwner *owner)
{
    LOCK_GUARD(&cluster->lock);
    Shard *shard = number < cluster->metadata.shards ? cluster->slots[number].held : NULL;
    if (!shard || (owner && owner->epoch != shard->owner.epoch))
        return NULL;
    shard->borrowers++;
    return shard;
}

void cluster_return(Cluster *cluster, Shard *shard)
{
    LOCK_GUARD(&cluster->lock);
    shard->borrowers--;
    pthread_cond_broadcast(&cluster->returned);
}

bool cluster_may_retry(const GError *error)
{
    return error->code == ERROR_UNAVAILABLE || error->code == ERROR_FENCED;
}

bool cluster_ask(Cluster *cluster, unsigned number, const ShardOwner *owner, ShardRequestKind kind,
                 Slice request, PeerLimits limits, Buffer *reply, GError **error)
{
    ShardSlot *slot = &cluster->slots[number];
    pthread_mutex_lock(&cluster->lock);
    g_autoptr(Peer) peer = g_queue_pop_head(&slot->peers);
    pthread_mutex_unlock(&cluster->lock);
    peer = peer ? peer : peer_new(number, slot->directory);
    bool answered = peer_ask(peer, owner, kind, request, limits, reply, error);
    LOCK_GUARD(&cluster->lock);
    if (slot->peers.length < CLUSTER_IDLE_PEERS)
        g_queue_push_head(&slot->peers, g_steal_pointer(&peer));
    return answered;
}

static bool has_node(Cluster *cluster, unsigned number, int64_t deadline)
{
    const char *directory = cluster->slots[number].directory;
    g_auto(ShardOwner) owner = {0};
    if (!shard_owner_read(directory, &owner, NULL))
        return true;
    if (!owner.url)
        return false;
    g_autoptr(GError) error = NULL;
    g_auto(Buffer) reply = {0};
    return cluster_ask(cluster, number, &owner, SHARD_REQUEST_PING, (Slice){0},
                       (PeerLimits){deadline, NULL}, &reply, &error) ||
           error->code != ERROR_FENCED;
}

bool cluster_is_stopped_by(Cluster *cluster, int64_t deadline)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        if (has_node(cluster, i, deadline))
            return false;
    }
    return true;
}

bool cluster_is_stopped(Cluster *cluster)
{
    return cluster_is_stopped_by(cluster, NO_DEADLINE);
}

void cluster_announce(Cluster *cluster, const char *lines)
{
    for (unsigned i = 0; i < cluster->metadata.shards; i++) {
        Shard *shard = cluster_borrow(cluster, i, NULL);
        if (!shard)
            continue;
        shard_announce(shard, lines);
        cluster_return(cluster, shard);
    }
}

static Shard *borrow_if_admitted(Cluster *cluster, const char *path, const char *authorization,
                                 PeerPath *parsed)
{
    Shard *shard =
        peer_read_path(path, parsed) ? cluster_borrow(cluster, parsed->shard, NULL) : NULL;
    if (!shard || peer_is_admitted(shard, authorization))
        return shard;
    cluster_return(cluster, shard);
    return NULL;
}

bool cluster_admits(Cluster *cluster, const char *path, const char *authorization)
{
    PeerPath parsed;
    Shard *shard = borrow_if_admitted(cluster, path, authorization, &parsed);
    if (shard)
        cluster_return(cluster, shard);
    return shard != NULL;
}

bool cluster_path_is_query(const char *path)
{
    PeerPath parsed;
    return peer_read_path(path, &parsed) && parsed.kind == SHARD_REQUEST_QUERY;
}

bool cluster_answer(Cluster *cluster, const char *path, const char *authorization, Slice request,
                    Buffer *reply)
{
    PeerPath parsed;
    Shard *shard = borrow_if_admitted(cluster, path, authorization, &parsed);
    if (!shard)
        return false;
    peer_answer(shard, &parsed, request, reply);
    cluster_return(cluster, shard);
    return true;
}
