/* Holds the shards whose partitions Kafka hands to this node, and reads each into its window. As on
 * a single node, the offsets that count are those in the manifests. One thread uses it. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/kafka/client.h"
#include "consumer/kafka/status.h"

typedef struct ShardConsumer ShardConsumer;

/* The arguments outlive it. `name` is the metadata's. Fails with ERROR_USAGE. */
ShardConsumer *shard_consumer_new(Cluster *cluster, const KafkaSettings *settings, const char *name,
                                  const char *url, GError **error);

/* Closes the shards and leaves the group. Fails if a shard could not be written. */
bool shard_consumer_free(ShardConsumer *shard_consumer, bool reachable, GError **error);

/* Takes in what arrives within a moment. After a failure, shard_consumer_free says why. `status` is
 * a copy of the router's, and gets the shards' partitions too. */
bool shard_consumer_step(ShardConsumer *shard_consumer, KafkaStatus *status);
