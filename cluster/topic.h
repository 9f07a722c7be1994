/* The shards' topic, which has one partition for each shard. The routers write to it, and it is the
 * cluster's write-ahead log. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/kafka/connection.h"

/* Returns a new string: the topic of the cluster with this name. Its readers' group has the same
 * name. */
char *topic_of_shards(const char *name);

/* Creates the topic if Kafka lacks it, and returns a new copy of the cluster's name in Kafka. */
char *topic_prepare(Cluster *cluster, KafkaConnection *connection, GError **error);
