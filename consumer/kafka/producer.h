/* Writes messages to one topic, each once and in order per key. One thread at a time uses it. */
#pragma once

#include "base/slice.h"
#include "consumer/kafka/client.h"

typedef struct KafkaProducer KafkaProducer;

/* Waits for a broker to answer. Fails with ERROR_USAGE for a wrong property, or ERROR_FAILED with
 * the cause if the brokers cannot be reached or the topic neither exists nor can be created. */
KafkaProducer *kafka_producer_new(const KafkaSettings *settings, const char *topic, GError **error);

/* Copies a message into the send queue, waiting while that is full. A key with NULL data lets Kafka
 * choose the partition. Fails with ERROR_RECORD if this message is too large, after which the
 * producer can go on, or with ERROR_FAILED once an earlier message could not be delivered. */
bool kafka_producer_send(KafkaProducer *producer, Slice key, Slice value, GError **error);

/* Returns true once the brokers have acknowledged every message. */
bool kafka_producer_flush(KafkaProducer *producer, GError **error);

/* Drops the messages that were not flushed. */
void kafka_producer_free(KafkaProducer *producer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaProducer, kafka_producer_free)
