/* The user's librdkafka properties. -X overrides -F, and --brokers overrides both. */
#pragma once

#include "consumer/kafka/client.h"
#include "consumer/kafka/oauth.h"

/* Sets the properties in `conf`, except those that Tidings adds for OAUTHBEARER, which go to a
 * cleared `oauth`. Fails with ERROR_USAGE, naming the property but never a secret. */
bool kafka_properties_apply(const KafkaSettings *settings, rd_kafka_conf_t *conf,
                            OauthConfig *oauth, GError **error);

/* Returns a new copy of a property's value, or NULL if it has none. */
char *kafka_properties_get(const rd_kafka_conf_t *conf, const char *name);

/* The size that librdkafka recommends for its error messages. */
enum {
    KAFKA_MESSAGE_SIZE = 512
};
