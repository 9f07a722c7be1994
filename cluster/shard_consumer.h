/* Holds the shards whose partitions Kafka assigns to this node, and reads each partition into its
 * shard's window. As on a single monitor, the offsets that count are those in the manifests. One
 * thread uses it. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/router_backlog.h"

typedef struct ShardConsumer ShardConsumer;

/* The arguments outlive it. `name` is the cluster's name in Kafka, and `url` the node's address.
 * Fails with ERROR_USAGE. */
ShardConsumer *shard_consumer_new(Cluster *cluster, const KafkaSettings *settings, const char *name,
                                  const char *url, GError **error);

/* Closes the shards and leaves the group. Fails if a shard could not be written. */
bool shard_consumer_free(ShardConsumer *consumer, GError **error);

/* Reads for about KAFKA_TICK, and fills a cleared `status` with the shards' partitions. A shard is
 * not current until `routing` has caught up, and the first shard's lag includes that of `routing`.
 * Returns false after a fatal failure, which shard_consumer_free reports. */
bool shard_consumer_step(ShardConsumer *consumer, RoutingProgress routing, KafkaStatus *status);

/* Returns why Kafka is not being read, or NULL. The error is valid until the next step. */
const GError *shard_consumer_error(const ShardConsumer *consumer);
