/* The messages of the shards' topic. Each holds one record batch (window/record_batch.h), unless
 * that is larger than SHARD_FRAGMENT_BYTES. Such a batch is cut into fragments, which go to one
 * partition, in order, in one transaction. Other routers' messages may come between them.
 *
 * A fragment has a Kafka header named `fragment`, of 16 little-endian bytes: a random 64-bit id
 * that the batch's fragments share, this one's 32-bit index from 0, and their 32-bit count. */
#pragma once

#include "base/buffer.h"
#include "base/slice.h"
#include "consumer/kafka/connection.h"

/* Queues a record batch for one partition. */
rd_kafka_resp_err_t fragments_produce(rd_kafka_t *producer, const char *topic, int32_t partition,
                                      Slice batch);

/* Joins the fragments in one partition. Zero it to begin. */
typedef struct {
    GSList *incomplete; /* the batches that still lack a fragment, oldest first */
    Buffer joined;      /* the last batch that was completed */
} FragmentJoiner;

/* Frees its memory, and leaves it as new. */
void fragment_joiner_clear(FragmentJoiner *joiner);

/* Takes the partition's next message. Returns true if that is a whole batch or completes one, and
 * sets `batch`, which is valid until the next call and while the message lives. A fragment is
 * dropped if reading began after its batch's first. */
bool fragment_joiner_take(FragmentJoiner *joiner, const rd_kafka_message_t *message, Slice *batch);

/* Returns the offset from which a new reader would get every incomplete batch, and all that follows
 * `next`. */
int64_t fragment_joiner_resume_offset(const FragmentJoiner *joiner, int64_t next);
