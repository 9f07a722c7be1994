/* What feeds a running monitor for as long as it runs: a Kafka consumer (kafka_source.c), a
 * cluster's node (node_source.c) or a poller of feeds (feed_source.c). To add another kind,
 * implement these methods and create it in app/sources.c. It takes a writer from the backend's
 * `writer` method, uses it as consumer/source.h describes, and frees it in `stop`. That works for a
 * single directory and for a cluster. feed_source.c is the example; each of the two Kafka sources
 * serves only one kind of backend.
 *
 * A source is created before its monitor, and listed in RunningConfig.sources. It is started by
 * monitor_start_sources, stopped by monitor_stop_sources, and freed after monitor_close. If the
 * monitor fails to start, the source is freed without having been started.
 *
 * Every node of a cluster runs its own sources, with the same keys for their positions. A source
 * that only one node should run has to ask the backend's `is_leader`. */
#pragma once

#include "consumer/kafka/consumer.h"
#include "consumer/poll/poller.h"
#include "monitor/backend.h"

typedef struct LiveSource LiveSource;

/* The state of all sources together. A kind of source that has details to report gets a member. */
typedef struct {
    SourceProgress read; /* how far they have read, whether or not queries see it yet */
    KafkaStatus kafka;   /* at most one source of a monitor reads from Kafka */
    bool has_kafka;
    PollStatus feeds; /* and at most one polls feeds */
} LiveSourceStatus;

typedef struct {
    /* Begins to write to `backend`, whose corpus has been set, on threads of its own. It cannot
     * fail, so check the configuration when the source is created. `url` is where other processes
     * reach this one's HTTP server. */
    void (*start)(LiveSource *source, Backend *backend, const char *url);
    /* Returns how far it has read, and fills its own member of `status`, if it has one. It reports
     * `caught_up` once it has submitted and flushed all that was waiting at the start; the monitor
     * is not ready until then. Any thread may call it, also before the start and after the stop. It
     * never waits for the network. */
    SourceProgress (*measure)(LiveSource *source, LiveSourceStatus *status);
    /* Stops reading and makes what was read durable. If it knows what became of its records, it
     * adds that to `counts`. Fails if the source had given up. A source that gives up should also
     * end the process, by a callback that its creator supplies, as KafkaConsumerConfig.on_end is.
     */
    bool (*stop)(LiveSource *source, WindowCounts *counts, GError **error);
    void (*free)(LiveSource *source);
} LiveSourceMethods;

/* An implementation has this as the first member of its own struct. */
struct LiveSource {
    const LiveSourceMethods *methods;
};

/* Reads the topics into a local backend. Fails as kafka_consumer_new does. */
LiveSource *kafka_source_new(const KafkaConsumerConfig *config, GError **error);

/* Shares the topics with the other nodes of the cluster in `directory`, which it founds if there is
 * none. Fails as node_new and cluster_metadata_settle do. */
LiveSource *node_source_new(const KafkaConsumerConfig *config, const char *directory,
                            const ClusterMetadata *wanted, GError **error);

/* Polls feeds. Fails as poller_new does. */
LiveSource *feed_source_new(const PollerConfig *config, GError **error);

/* A new empty array that owns the LiveSource pointers put into it. */
GPtrArray *live_sources_new(void);

/* Overwrites `status`, which the caller clears. `sources` may be NULL, which is the same as empty.
 */
void live_sources_measure(const GPtrArray *sources, LiveSourceStatus *status);

void live_source_status_clear(LiveSourceStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LiveSourceStatus, live_source_status_clear)
