/* A cluster's node as a live source. */
#include "cluster/node.h"
#include "monitor/live_source.h"

typedef struct {
    LiveSource base;
    ClusterNode *node;
} NodeSource;

static ClusterNode *node_of(LiveSource *source)
{
    return ((NodeSource *)source)->node;
}

static void source_start(LiveSource *source, Backend *backend, const char *url)
{
    node_start(node_of(source), cluster_backend_cluster(backend), url);
}

static SourceProgress source_measure(LiveSource *source, LiveSourceStatus *status)
{
    node_status(node_of(source), &status->kafka);
    status->has_kafka = true;
    return (SourceProgress){.lag = status->kafka.lag, .caught_up = status->kafka.caught_up};
}

/* What a node reads is stored by the owners of the shards, so it has no counts of its own. */
static bool source_stop(LiveSource *source, G_GNUC_UNUSED WindowCounts *counts, GError **error)
{
    return node_stop(node_of(source), error);
}

static void source_free(LiveSource *source)
{
    node_free(node_of(source));
    g_free(source);
}

LiveSource *node_source_new(const KafkaConsumerConfig *config, const char *directory,
                            const ClusterMetadata *wanted, GError **error)
{
    static const LiveSourceMethods methods = {source_start, source_measure, source_stop,
                                              source_free};
    ClusterNode *node = node_new(config, error);
    if (!node)
        return NULL;
    if (!cluster_metadata_settle(directory, wanted, error)) {
        node_free(node);
        return NULL;
    }
    NodeSource *source = g_new(NodeSource, 1);
    *source = (NodeSource){{&methods}, node};
    return &source->base;
}
