/* The sizes and times of a cluster, each with its reason. Times are in milliseconds. */
#pragma once

/* Each costs a window with its threads, and a request whenever a node looks at the whole. */
#define LIMIT_SHARDS 256
#define DEFAULT_SHARDS 8

/* How often a node looks at the other shards, for its watches. Queries always look afresh. */
#define CLUSTER_LOOK_EVERY 50

/* A query waits this long for a shard that is changing hands, and then fails and names it. */
#define CLUSTER_QUERY_PATIENCE 3000

/* A write can wait out a failover: a lost session, a transaction's timeout, and reading again. */
#define CLUSTER_WRITE_PATIENCE 60000
#define CLUSTER_RETRY_EVERY 100

/* An owner lists its shard from memory, so a longer silence means that it is frozen or cut off. */
#define CLUSTER_SILENCE_SECONDS 2

/* What one request delivers to a shard: enough for a good segment, and within the HTTP limit. */
#define CLUSTER_DELIVERY_BYTES (32 << 20)

/* A transaction takes a few round trips, so the router gathers for this long, or this much. */
#define ROUTER_LINGER 20
#define ROUTER_TRANSACTION_BYTES (16 << 20)

/* One message of the shards' topic. The larger figure holds the largest record once it is packed.
 */
#define ROUTER_MESSAGE_BYTES (512 << 10)
#define ROUTER_LARGEST_MESSAGE 20000000

/* The longest that one request to Kafka may hold up a stop. */
#define CLUSTER_KAFKA_TIMEOUT 5000

/* Leaving a group politely only spares the others its session's timeout. */
#define CLUSTER_GOODBYE_PATIENCE 3000
