/* The backend of a cluster's directory, for one of its nodes or for a single command. It adapts
 * cluster/cluster.h, which does the work. */
#include "base/error.h"
#include "base/threads.h"
#include "monitor/backend.h"

typedef struct {
    Backend base;
    const char *directory;
    bool is_node;
    Cluster *cluster;
} ClusterBackend;

static ClusterBackend *adapter_of(Backend *backend)
{
    return (ClusterBackend *)backend;
}

static Cluster *cluster_of(Backend *backend)
{
    return adapter_of(backend)->cluster;
}

static Snapshot *shards_snapshot(Backend *backend, int64_t deadline, GError **error)
{
    return cluster_await_snapshot(cluster_of(backend), true, deadline, error);
}

static Snapshot *shards_sharded_snapshot(Backend *backend, int64_t deadline, GError **error)
{
    return cluster_await_snapshot(cluster_of(backend), false, deadline, error);
}

/* A node has to start before all shards answer, because it may be the one to take them. It starts
 * on their files, so that what it then reads from Kafka is seen to arrive. */
static Snapshot *shards_initial_snapshot(Backend *backend, GError **error)
{
    if (!adapter_of(backend)->is_node)
        return shards_snapshot(backend, NO_DEADLINE, error);
    return cluster_durable_snapshot(cluster_of(backend), NULL)
               ?: snapshot_new(NULL, 0, NULL, g_free);
}

static Corpus shards_corpus(Backend *backend)
{
    return cluster_metadata(cluster_of(backend))->corpus;
}

static json_t *shards_reject_counts(Backend *backend)
{
    g_auto(ClusterSummary) summary = cluster_summary(cluster_of(backend));
    return json_incref(summary.reject_counts);
}

static bool shards_set_corpus(Backend *backend, Corpus corpus, GError **error)
{
    return cluster_metadata_settle(adapter_of(backend)->directory,
                                   &(ClusterMetadata){.corpus = corpus}, error);
}

static Writer *shards_writer(Backend *backend)
{
    return cluster_writer_new(cluster_of(backend));
}

static bool shards_maintain(Backend *backend, const MaintenanceRequest *request,
                            MaintenanceReport *report, GError **error)
{
    return cluster_maintain(cluster_of(backend), request, report, error);
}

static CheckReport *shards_check(Backend *backend, bool repair, GError **error)
{
    return cluster_check(cluster_of(backend), repair, error);
}

static void shards_follow(Backend *backend, StoreFollower follower, void *context)
{
    cluster_follow(cluster_of(backend), follower, context);
}

/* Shards do not announce their changes. Taking a snapshot finds them, and calls the follower. */
static bool shards_refresh(Backend *backend, GError **error)
{
    g_autoptr(Snapshot) snapshot = cluster_snapshot(cluster_of(backend), error);
    return snapshot != NULL;
}

/* While any node is running, it is that node which publishes. */
static bool shards_prepare_final_publish(Backend *backend, bool *publish, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *publish = cluster_is_stopped(cluster_of(backend)) && shards_refresh(backend, &cause);
    /* A shard that does not answer has been taken by a node that has just started. */
    return !cause || cause->code == ERROR_UNAVAILABLE ||
           FAIL(error, cause->code, "Redis cannot be brought up to date: %s", cause->message);
}

/* The shards report the progress of all nodes, which includes what this one has read. */
static SourceProgress shards_progress(Backend *backend, G_GNUC_UNUSED SourceProgress read)
{
    g_auto(ClusterSummary) summary = cluster_summary(cluster_of(backend));
    return (SourceProgress){.lag = summary.lag, .caught_up = summary.caught_up && !summary.problem};
}

static BackendStatus shards_status(Backend *backend, SourceProgress read)
{
    g_auto(ClusterSummary) summary = cluster_summary(cluster_of(backend));
    BackendStatus status = {
        .progress = {.lag = MAX(read.lag, summary.lag), .caught_up = summary.caught_up},
        .missing_shard = g_steal_pointer(&summary.problem),
        .damage = g_steal_pointer(&summary.damage),
        .notices = g_steal_pointer(&summary.notices),
    };
    cluster_measure(cluster_of(backend), &status.window, &status.store);
    status.store.stories = summary.stories;
    return status;
}

static void shards_announce(Backend *backend, const char *lines)
{
    cluster_announce(cluster_of(backend), lines);
}

static bool shards_is_leader(Backend *backend)
{
    return cluster_is_led_here(cluster_of(backend));
}

static const ShardSource *shards_count_watches(Backend *backend, int64_t retain)
{
    return cluster_count_watches(cluster_of(backend), retain);
}

static bool shards_close(Backend *backend, GError **error)
{
    ClusterBackend *adapter = adapter_of(backend);
    bool closed = cluster_close(adapter->cluster, error);
    g_free(adapter);
    return closed;
}

static const BackendMethods cluster_methods = {
    .snapshot = shards_snapshot,
    .sharded_snapshot = shards_sharded_snapshot,
    .initial_snapshot = shards_initial_snapshot,
    .corpus = shards_corpus,
    .reject_counts = shards_reject_counts,
    .set_corpus = shards_set_corpus,
    .writer = shards_writer,
    .maintain = shards_maintain,
    .check = shards_check,
    .follow = shards_follow,
    .refresh = shards_refresh,
    .prepare_final_publish = shards_prepare_final_publish,
    .progress = shards_progress,
    .status = shards_status,
    .announce = shards_announce,
    .is_leader = shards_is_leader,
    .count_watches = shards_count_watches,
    .close = shards_close,
};

Backend *cluster_backend_open(const StorageConfig *storage, const RunningConfig *running,
                              GError **error)
{
    if (running && !running->is_node) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "%s is a cluster's directory; add --cluster",
                    storage->directory);
        return NULL;
    }
    WindowConfig windows = backend_window_config(storage, running);
    Cluster *cluster = cluster_open(storage->directory, &windows, error);
    if (!cluster)
        return NULL;
    ClusterBackend *adapter = g_new(ClusterBackend, 1);
    *adapter = (ClusterBackend){
        .base = {.methods = &cluster_methods, .is_shared = true},
        .directory = storage->directory,
        .is_node = running != NULL,
        .cluster = cluster,
    };
    return &adapter->base;
}

Cluster *cluster_backend_cluster(Backend *backend)
{
    return backend->methods == &cluster_methods ? cluster_of(backend) : NULL;
}
