/* rd_kafka_send_offsets_to_transaction, but with a timeout that holds. librdkafka 2.0 ignores its
 * own while it looks for a coordinator, so with Kafka away a node could never stop. */
#pragma once

#include "consumer/kafka/connection.h"

/* Takes `offsets` and `membership`, and returns what that function does. If the call is given up
 * on, it keeps the producer until it ends, and `*producer` becomes NULL. */
rd_kafka_error_t *offsets_send(KafkaConnection **producer, KafkaPartitionList *offsets,
                               rd_kafka_consumer_group_metadata_t *membership);
