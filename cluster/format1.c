#include "cluster/format1.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/router_offsets.h"
#include "cluster/state.h"
#include "index/segment/identities.h"

static bool has_read_topic(Cluster *cluster)
{
    g_auto(ClusterSummary) summary = cluster_summary(cluster);
    return summary.taken_over;
}

/* A command that writes a stopped cluster cannot read the topic, and makes do with the files. */
static bool check_topic_is_read(Cluster *cluster, GError **error)
{
    if (has_read_topic(cluster) || (cluster->windows.one_shot && cluster_is_stopped(cluster)))
        return true;
    g_autoptr(Snapshot) snapshot = cluster_snapshot(cluster, error);
    return snapshot && (has_read_topic(cluster) ||
                        FAIL(error, ERROR_UNAVAILABLE,
                             "not every shard has a node that has read what waited in Kafka"));
}

/* A written segment is named by its path. */
static bool has_unwritten_keys(const Snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->part_count; i++) {
        const Segment *segment = snapshot->parts[i].segment;
        if (segment_has_format1_keys(segment) && !strchr(segment_name(segment), G_DIR_SEPARATOR))
            return true;
    }
    return false;
}

/* No old identity is added once the topic has been read. So when the files have them all, the
 * nodes need not be asked again. */
static Snapshot *stories_with_keys(Cluster *cluster, GError **error)
{
    if (atomic_load(&cluster->has_written_format1_keys))
        return cluster_durable_snapshot(cluster, error);
    g_autoptr(Snapshot) sharded = cluster_snapshot(cluster, error);
    Snapshot *snapshot = sharded ? snapshot_fetch(sharded, error) : NULL;
    if (snapshot && has_read_topic(cluster) && !has_unwritten_keys(snapshot))
        atomic_store(&cluster->has_written_format1_keys, true);
    return snapshot;
}

Format1Keys *cluster_format1_keys(Cluster *cluster, GError **error)
{
    if (!cluster->metadata.from_format1)
        return format1_keys_new(NULL);
    if (!check_topic_is_read(cluster, error))
        return NULL;
    g_autoptr(Snapshot) snapshot = stories_with_keys(cluster, error);
    return snapshot ? format1_keys_new(snapshot) : NULL;
}

/* A router saves its offsets only after the shards have read what the old release left. */
static void warn_if_topic_may_be_unread(Cluster *cluster)
{
    if (!cluster->metadata.from_format1 || !cluster->metadata.name || has_read_topic(cluster))
        return;
    json_auto_t *offsets = router_offsets_load_copy(cluster->directory, cluster->metadata.name);
    if (json_object_size(offsets) == 0)
        g_warning("this cluster's nodes have not run since the upgrade. Stories that still wait in "
                  "its Kafka topic will count twice if they are in this input too; to be safe, "
                  "start the nodes first");
}

Format1Keys *cluster_await_format1_keys(Cluster *cluster, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + CLUSTER_WRITE_TIMEOUT * G_TIME_SPAN_MILLISECOND;
    for (;;) {
        g_autoptr(GError) cause = NULL;
        Format1Keys *keys = cluster_format1_keys(cluster, &cause);
        if (keys) {
            warn_if_topic_may_be_unread(cluster);
            return keys;
        }
        if (!cluster_may_retry(cause) || g_get_monotonic_time() >= deadline ||
            atomic_load(&cluster->stopping)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        g_usleep(CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND);
    }
}
