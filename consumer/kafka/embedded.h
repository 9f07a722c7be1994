/* A Kafka broker inside this process, on loopback: librdkafka's mock cluster. It keeps only the
 * newest 5 MiB of a partition and drops the rest silently, so a producer must not run further ahead
 * of its reader than KAFKA_EMBEDDED_BACKLOG. */
#pragma once

#include <glib.h>

#define KAFKA_EMBEDDED_BACKLOG (4 << 20)

typedef struct KafkaEmbedded KafkaEmbedded;

KafkaEmbedded *kafka_embedded_start(const char *topic, int partitions, GError **error);

/* Returns the address for KafkaSettings.brokers. It is borrowed. */
const char *kafka_embedded_address(const KafkaEmbedded *embedded);

/* Free its clients first. */
void kafka_embedded_stop(KafkaEmbedded *embedded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaEmbedded, kafka_embedded_stop)
