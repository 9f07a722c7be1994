/* Makes this process a node of a cluster: it routes, keeps shards and follows the others, each on
 * a thread of its own. Trouble with Kafka is logged and waited out. Any thread may call these. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/kafka/consumer.h"

typedef struct ClusterNode ClusterNode;

/* Of `config` it uses the settings, the topics and `on_end`, which outlive it. It does not connect.
 * Fails with ERROR_USAGE. */
ClusterNode *node_new(const KafkaConsumerConfig *config, GError **error);

/* `url` is where other nodes reach this one's HTTP server. */
void node_start(ClusterNode *node, Cluster *cluster, const char *url);

/* Hands its shards back, written, if it was started. Fails if the node had given up. */
bool node_stop(ClusterNode *node, GError **error);
void node_free(ClusterNode *node);

/* Fills `status`, which the caller clears, with this node's partitions. */
void node_status(ClusterNode *node, KafkaStatus *status);
