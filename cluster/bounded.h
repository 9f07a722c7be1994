/* Calls into librdkafka that may never return. Version 2.0 ignores the timeout of
 * rd_kafka_send_offsets_to_transaction while Kafka is away, and cannot always destroy a client
 * whose topic was deleted. Each runs on a thread of its own, which is left behind if it takes too
 * long. */
#pragma once

#include "consumer/kafka/connection.h"

/* Gives `object` to `release`, which must touch nothing else. */
void bounded_release(GDestroyNotify release, void *object);

/* Takes `offsets` and `membership`, and returns what librdkafka does. A call that is left behind
 * takes the producer with it, and `*producer` becomes NULL. */
rd_kafka_error_t *bounded_send_offsets(KafkaConnection **producer, KafkaPartitionList *offsets,
                                       rd_kafka_consumer_group_metadata_t *membership);
