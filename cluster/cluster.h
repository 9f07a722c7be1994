/* Makes the shards under a shared directory look like one store. Nodes and single commands both use
 * it, from any thread. docs/cluster.md describes the whole.
 *
 *     topics --router--> the shards' topic --shard consumer--> shard --partial results--> answers
 *                                                                ^
 *     replay, ingest --------------------writer------------------+
 *
 * Errors name the shard. A shard that is changing hands is waited for, but not for ever. */
#pragma once

#include "cluster/metadata.h"
#include "consumer/source.h"
#include "index/store/check.h"
#include "index/store/shards.h"
#include "window/maintenance_request.h"
#include "window/watch/shard_reports.h"

typedef struct Cluster Cluster;

/* Reads the metadata. Shards that this process takes get a window like `windows`. */
Cluster *cluster_open(const char *directory, const WindowConfig *windows, GError **error);

/* Stop its node first. Closes any shards that a command has opened, and frees the cluster. */
bool cluster_close(Cluster *cluster, GError **error);

const ClusterMetadata *cluster_metadata(const Cluster *cluster);

/* Whether no node has any shard. Only then does a command read and write them by itself. */
bool cluster_is_stopped(Cluster *cluster);

/* Returns a new sharded snapshot of all stories, which must not outlive the cluster. If a shard
 * does not answer, it fails with ERROR_UNAVAILABLE. The snapshot holds a lease on its files. */
Snapshot *cluster_snapshot(Cluster *cluster, GError **error);

/* Does the same, but waits a little for a shard that is changing hands. It gives up by `deadline`,
 * which is monotonic and may be NO_DEADLINE. The snapshot is an ordinary one if `with_stories` is
 * set, or if no other process has any of them. */
Snapshot *cluster_await_snapshot(Cluster *cluster, bool with_stories, int64_t deadline,
                                 GError **error);

/* Returns a new snapshot of what the shards' manifests cover, and asks no node. The follower and
 * the summary do not hear of it. */
Snapshot *cluster_durable_snapshot(Cluster *cluster, GError **error);

/* Works as store_follow does, for the snapshots that cluster_snapshot makes. */
void cluster_follow(Cluster *cluster, StoreFollower follow, void *context);

/* Makes this process count the watches over the shards that it takes, and returns where its watch
 * engine gets the sums of all shards. A node calls it once, before it starts. `retain` is as in
 * WatchEngineConfig. */
const ShardSource *cluster_count_watches(Cluster *cluster, int64_t retain);

/* The state of the whole cluster, as of the last attempt at a snapshot. */
typedef struct {
    uint64_t stories;
    int64_t lag;
    bool caught_up;  /* the snapshots have held all that waited in Kafka when the nodes started */
    bool taken_over; /* Outline.taken_over has been true of all shards at once */
    json_t *reject_counts;
    char *problem; /* why it failed, or NULL */
    char *damage;  /* as snapshot_damage gives it, whether an owner or this node has found it */
    char *notices; /* the lines that the shards' nodes have announced, perhaps repeated; or NULL */
} ClusterSummary;

ClusterSummary cluster_summary(Cluster *cluster);
void cluster_summary_clear(ClusterSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterSummary, cluster_summary_clear)

/* Has the shards that this process holds show `lines` to every node, in ClusterSummary.notices. */
void cluster_announce(Cluster *cluster, const char *lines);

/* Adds the statistics of the shards that this process holds to `window` and `store`. */
void cluster_measure(Cluster *cluster, WindowStatistics *window, StoreStatistics *store);

/* Whether this process holds the first shard, and so raises the alerts. */
bool cluster_is_led_here(Cluster *cluster);

/* Returns a writer that takes records straight to their shards, and not through Kafka. The cluster
 * outlives it. */
Writer *cluster_writer_new(Cluster *cluster);

/* Runs store_maintain on every shard, and combines the reports. A backup's target is an absolute
 * path, and must be the same folder on every node. */
bool cluster_maintain(Cluster *cluster, const MaintenanceRequest *request,
                      MaintenanceReport *report, GError **error);

/* Runs store_check or store_repair on every shard. Repair needs a stopped cluster. */
CheckReport *cluster_check(Cluster *cluster, bool repair, GError **error);

/* For the HTTP server: whether a request under PEER_PREFIX is for a shard that this process holds,
 * and shows the secret from that shard's owner file. */
bool cluster_admits(Cluster *cluster, const char *path, const char *authorization);

/* Whether such a request is a step of a query, whose memory the server should bound. */
bool cluster_path_is_query(const char *path);

/* Serves such a request, and fills an empty `reply`. Returns false if it is no longer admitted. */
bool cluster_answer(Cluster *cluster, const char *path, const char *authorization, Slice request,
                    Buffer *reply);
