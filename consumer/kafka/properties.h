/* The user's librdkafka properties, from -F, -X and --brokers in rising order of force. */
#pragma once

#include "consumer/kafka/client.h"

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

/* Fails with ERROR_USAGE, naming the property but never a secret. */
bool kafka_properties_apply(const KafkaSettings *settings, rd_kafka_conf_t *conf, GError **error);

/* A new copy of a property's value, or NULL if it has none. */
char *kafka_properties_get(const rd_kafka_conf_t *conf, const char *name);

/* The size that librdkafka recommends for its error messages. */
enum {
    KAFKA_MESSAGE_SIZE = 512
};
