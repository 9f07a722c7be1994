/* Reads every partition of some topics into a window, on a thread of its own. */
#pragma once

#include "consumer/kafka/client.h"
#include "consumer/kafka/status.h"

typedef struct KafkaConsumer KafkaConsumer;

/* Fills `status`, which the caller clears. Any thread may call it; it never waits for Kafka. */
void kafka_consumer_status(KafkaConsumer *consumer, KafkaStatus *status);
