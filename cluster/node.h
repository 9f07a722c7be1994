/* Makes this process a node of a cluster. It routes messages, consumes its own shards and follows
 * the others, each on a thread of its own. An outage of Kafka is logged and waited out. Any thread
 * may call these functions. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/kafka/consumer.h"

typedef struct ClusterNode ClusterNode;

/* It uses the settings, the topics and `on_end` of `config`, which outlive it. It does not wait for
 * a broker. Fails with ERROR_USAGE. */
ClusterNode *node_new(const KafkaConsumerConfig *config, GError **error);

/* `url` is where other nodes reach this one's HTTP server. */
void node_start(ClusterNode *node, Cluster *cluster, const char *url);

/* Writes its shards and gives them up, if it was started. Fails if the node had given up. */
bool node_stop(ClusterNode *node, GError **error);
void node_free(ClusterNode *node);

/* Fills `status`, which the caller clears, with this node's partitions. Whether the cluster has
 * caught up is in cluster_summary. */
void node_status(ClusterNode *node, KafkaStatus *status);
