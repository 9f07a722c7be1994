/* Runs the router's transactions, one at a time and in the background.
 *
 * A commit that times out is resumed, and a transaction that fails is aborted, with the same Kafka
 * producer. That is replaced only when it is fenced or stuck, or needs another transaction timeout.
 * The size of transactions and their timeout adapt to the brokers' quota, as limits.h describes.
 * One thread uses it. */
#pragma once

#include "cluster/router.h"
#include "cluster/shard_batches.h"

typedef struct RouterProducer RouterProducer;

/* The configuration outlives the producer. It does not connect yet. */
RouterProducer *router_producer_new(const RouterConfig *config);

/* If a transaction is running and does not finish at once, and Kafka is `reachable`, this aborts
 * it, so that it does not hold up the shards of other nodes. */
void router_producer_free(RouterProducer *producer, bool reachable);

typedef enum {
    PRODUCER_READY,  /* every transaction so far has ended, and another may begin */
    PRODUCER_BUSY,   /* it is connecting, or running a transaction */
    PRODUCER_FAILED, /* it could not connect, or the transaction may not have been committed */
} ProducerState;

/* Waits up to `timeout` for the producer to become ready, connecting it if need be. `error` is set
 * with PRODUCER_FAILED, which is returned once for each failure. */
ProducerState router_producer_wait(RouterProducer *producer, int timeout, GError **error);

/* What one transaction commits. */
typedef struct {
    ShardBatches records;
    size_t source_bytes; /* the size of the messages that the records came from */
    KafkaPartitionList *offsets;
    rd_kafka_consumer_group_metadata_t *membership; /* under which those messages were read */
} RouterTransaction;

/* Begins a transaction on a ready producer, and takes over all its members. */
void router_producer_send(RouterProducer *producer, RouterTransaction transaction);

/* Returns empty batches, which the caller owns, for the records of a later transaction. */
ShardBatches router_producer_take_buffers(RouterProducer *producer);

/* Returns how many bytes of source messages the next transaction should hold. */
size_t router_producer_transaction_bytes(const RouterProducer *producer);

/* Returns a static sentence if a quota or a stalled transaction is slowing it, and otherwise NULL.
 */
const char *router_producer_slowdown(const RouterProducer *producer);
