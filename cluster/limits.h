/* The sizes and times of a cluster, each with its reason. Times are in milliseconds. */
#pragma once

/* Each shard costs a window with its threads, and a request whenever a node takes a snapshot. */
#define LIMIT_SHARDS 256
#define DEFAULT_SHARDS 8

/* A node asks for the shards' outlines this often, for its watches. A query asks for its own. */
#define CLUSTER_SNAPSHOT_INTERVAL 50

/* The time between the leases that a process takes. Each costs a file and a thread, and a replaced
 * segment outlives its last reader by this much. */
#define CLUSTER_LEASE_INTERVAL 5000

/* An owner keeps a snapshot this long for a process that has gone silent. A command is silent
 * towards a quick shard for as long as it waits for a slow one. */
#define CLUSTER_PIN_TIMEOUT 600000

/* Stories that were fetched from another node are kept this long after they go out of date. The
 * next page of a search then needs only the segments that are new. */
#define CLUSTER_LISTING_MEMORY 20000

/* The idle connections that are kept for each shard. Each has a thread on the shard's node. */
#define CLUSTER_IDLE_PEERS 2

/* A cluster that release 0.1 wrote lets go this often of the files in which it looks up the old
 * keys. That maps every file again, and the keys themselves do not change. */
#define CLUSTER_FORMAT1_INTERVAL 60000

/* A query waits this long for a shard that is changing hands, and then fails and names it. */
#define CLUSTER_QUERY_TIMEOUT 3000

/* A write can wait out a failover: a lost session, a transaction's timeout, and reading again. */
#define CLUSTER_WRITE_TIMEOUT 60000
#define CLUSTER_RETRY_INTERVAL 100

/* An owner answers a ping, and outlines or lists its shard, from memory. So a longer silence means
 * that it is frozen or cut off. */
#define CLUSTER_SILENCE_SECONDS 2

/* One request delivers this much to a shard: enough for a good segment, within the HTTP limit. */
#define CLUSTER_DELIVERY_BYTES (32 << 20)

/* A node that is silent for this long loses its shards and its open transaction. It is the least
 * that brokers allow by default. */
#define CLUSTER_SESSION_TIMEOUT 6000

/* The answer to a heartbeat is what tells a node of a rebalance, so heartbeats are frequent. */
#define CLUSTER_HEARTBEAT_INTERVAL 500

/* A rebalance leaves a shard without a node for a few seconds, so only longer is reported. */
#define CLUSTER_UNOWNED_TIMEOUT 8000

/* If a shard is without a node for this long, the nodes join their group again. */
#define CLUSTER_REJOIN_TIMEOUT 15000

/* Creating the shards' topic or preparing a producer may take this long before it is retried. */
#define CLUSTER_KAFKA_TIMEOUT 5000

/* Reading a group's offsets blocks a thread, so this is also the longest that it delays a stop. */
#define CLUSTER_OFFSETS_TIMEOUT 2000

/* While the routers are behind, a node reads their offsets this often, to be ready soon after. */
#define CLUSTER_BACKLOG_INTERVAL 100

/* The router fills a message of the shards' topic with records up to this size. */
#define SHARD_MESSAGE_BYTES (512 << 10)

/* A record batch that is larger than this is cut into fragments, so that every message fits in
 * Kafka's default limit, which the shards' topic is given. */
#define SHARD_FRAGMENT_BYTES 900000
#define SHARD_TOPIC_MAX_MESSAGE_BYTES 1048576

/* A transaction takes a few round trips, so the router gathers messages for this long. */
#define ROUTER_LINGER 20

/* The first transaction fits in what a quota of 512 KiB/s lets through at once. Then the size
 * stays between the bounds. It doubles after a full one that took less than
 * ROUTER_QUICK_TRANSACTION, and halves after one that was throttled or took more than
 * ROUTER_SLOW_TRANSACTION. */
#define ROUTER_FIRST_TRANSACTION_BYTES (4 << 20)
#define ROUTER_MIN_TRANSACTION_BYTES (64 << 10)
#define ROUTER_MAX_TRANSACTION_BYTES (16 << 20)
#define ROUTER_QUICK_TRANSACTION 500
#define ROUTER_SLOW_TRANSACTION 2000

/* A quota can delay even a small transaction for all of KAFKA_QUOTA_WINDOW, which is longer than a
 * session. So a throttled router asks for this timeout, and doubles it whenever it proves too
 * short, up to the most that brokers allow by default. */
#define ROUTER_THROTTLED_TIMEOUT 60000
#define ROUTER_MAX_TIMEOUT 900000

/* If a node dies, its open transaction holds up all shards until it times out. So the router goes
 * back to the short timeout once it has not been throttled for this long. */
#define ROUTER_THROTTLE_MEMORY 600000

/* A transaction that has been running for this long is reported as a problem. */
#define ROUTER_STALLED_TRANSACTION 10000
