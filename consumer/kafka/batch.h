/* Kafka messages that are decoded together. One thread fills a batch. */
#pragma once

#include "consumer/kafka/tracker.h"
#include "consumer/source.h"

typedef struct KafkaBatch KafkaBatch;

KafkaBatch *kafka_batch_new(void);
void kafka_batch_free(KafkaBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaBatch, kafka_batch_free)

/* Copies a message that was polled from `partition`. */
void kafka_batch_add(KafkaBatch *batch, const KafkaPartition *partition,
                     const rd_kafka_message_t *message);

/* Returns about how much memory the messages take. A batch is full at KAFKA_BATCH_BYTES. */
size_t kafka_batch_bytes(const KafkaBatch *batch);

/* Decodes the messages on the calling thread. */
void kafka_batch_decode(const KafkaBatch *batch, const RecordOutput *output);

/* Returns the batch as writer_submit takes it, but without positions. A writer that accepts it will
 * free it. */
SourceBatch kafka_batch_for_writer(KafkaBatch *batch);
