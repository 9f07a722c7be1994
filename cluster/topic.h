/* The topic that has a partition for each shard. */
#pragma once

#include "cluster/cluster.h"
#include "consumer/kafka/connection.h"

/* A new string: that topic, and the group of its readers, in the cluster of this name. */
char *topic_of_shards(const char *name);

/* Returns the metadata's name, new, after creating the topic if Kafka lacks it. */
char *topic_prepare(Cluster *cluster, KafkaConnection *connection, GError **error);
