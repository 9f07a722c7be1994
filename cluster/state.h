/* The inside of a Cluster, shared by the files that make it up:
 *
 *     cluster.c          holds shards for this process, and lends them to its threads
 *     gather.c           makes snapshots of all shards, and gathers the watches' sums
 *     cluster_view.c     is such a snapshot, and sends a query to its shards
 *     shard_view.c       looks at one shard, wherever it is
 *     writer.c           decodes a source's batches, and divides them among the shards
 *     shard_requests.c   sends deliveries and maintenance to each shard, wherever it is
 *     format1.c          finds the identities that release 0.1 gave its stories
 *     check.c            looks for damage
 *     measure.c          sums what this process holds, for health and metrics
 *     shard_consumer.c   on a node, takes the shards that Kafka hands it */
#pragma once

#include "base/threads.h"
#include "cluster/cluster.h"
#include "cluster/peer.h"
#include "index/store/lease.h"
#include "index/store/reader.h"
#include "window/watch/shared_list.h"

/* What this process has of one shard. */
typedef struct {
    char *directory;
    Shard *held;           /* NULL unless this process writes it; guarded by the cluster's `lock` */
    ShardCounter *counter; /* NULL unless this process is a node */
    GQueue peers;          /* of the Peer that are not in use; guarded by the cluster's `lock` */
    atomic_bool has_pins;  /* its owner may keep snapshots for this process */

    pthread_mutex_t files_lock; /* guards `files` */
    StoreView *files;           /* NULL unless the shard has no node */

    pthread_mutex_t listing_lock; /* guards the listing, its version and its time */
    Listing listing;              /* the stories that were last fetched from another node */
    uint64_t listed_version;
    int64_t listed_at;
    char *listed_damage; /* snapshot_damage of the listing; guarded by the cluster's `lock` */
} ShardSlot;

struct Cluster {
    char *directory;
    char *leases; /* the folder of them */
    ClusterMetadata metadata;
    WindowConfig windows;
    ShardSlot *slots;     /* by shard */
    atomic_bool stopping; /* the node is stopping, so requests no longer wait for a shard */

    pthread_mutex_t lock;    /* guards `summary`, `departed`, and the holding of shards */
    pthread_cond_t returned; /* signals that a borrowed shard has been returned */
    ClusterSummary summary;
    WindowCounts departed; /* of the shards that it has given up, so that no counter falls */

    atomic_bool has_written_format1_keys; /* the shards' files have all the old identities */

    HeldPins *pins;
    ShardSource sums;            /* of a node's watches */
    SharedWatchList *watch_list; /* of the shards' counters; NULL unless this process is a node */

    pthread_mutex_t lease_lock; /* guards `lease` and `lease_due` */
    Lease *lease;               /* the newest; may be NULL */
    int64_t lease_due;          /* when to take the next one */

    pthread_mutex_t gathering;     /* guards the snapshot, its making, and the follower */
    atomic_uint_fast64_t attempts; /* at a snapshot, so far */
    uint64_t concluded;            /* the attempt that `snapshot` or `failure` comes from */
    atomic_uint awaited_shard;     /* the one that the latest attempt has reached */
    Snapshot *snapshot;            /* sharded; it changes under `lock` too, so either will do */
    GError *failure;               /* of the last attempt */
    StoreFollower follow;
    void *follow_context;
};

/* Opens a shard, and holds it. `url` is as for shard_open. */
bool cluster_take(Cluster *cluster, unsigned number, const char *url, GError **error);

/* Waits for the shard's borrowers, and returns it for the caller to close or abandon. Returns NULL
 * if this process does not hold it. */
Shard *cluster_give_up(Cluster *cluster, unsigned number);

/* Keeps a shard open until cluster_return. Returns NULL if this process does not hold it, or if
 * `owner` is given and shows that another process has taken it since. */
Shard *cluster_borrow(Cluster *cluster, unsigned number, const ShardOwner *owner);
void cluster_return(Cluster *cluster, Shard *shard);

/* Works as cluster_is_stopped does, but says false if it cannot tell by `deadline`. */
bool cluster_is_stopped_by(Cluster *cluster, int64_t deadline);

/* Whether a shard's failure may pass once it has changed hands. */
bool cluster_may_retry(const GError *error);

/* Works as peer_ask does, on a connection that is kept for the next request. */
bool cluster_ask(Cluster *cluster, unsigned number, const ShardOwner *owner, ShardRequestKind kind,
                 Slice request, PeerLimits limits, Buffer *reply, GError **error);

/* Frees the stories that were fetched and have gone out of date, and notes any damage in the rest.
 * `snapshot` is a recent one of cluster_snapshot. A node calls this regularly. */
void cluster_tidy_listings(Cluster *cluster, const Snapshot *snapshot);

/* Drops the cluster's snapshot, and tells the other nodes that they need not keep its stories. */
void cluster_release_snapshot(Cluster *cluster);
