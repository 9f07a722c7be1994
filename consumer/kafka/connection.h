/* A librdkafka handle that remembers why it last failed to reach a broker. Any thread may use it.
 */
#pragma once

#include "consumer/kafka/properties.h"

typedef struct KafkaConnection KafkaConnection;

typedef struct {
    const char *name;
    const char *value;
} KafkaProperty;

/* What a connection is for. Both lists end with {0}, and either may be NULL. */
typedef struct {
    rd_kafka_type_t type;
    const KafkaProperty *defaults; /* the user's properties override these */
    const KafkaProperty *fixed;    /* and these override the user's */
    /* Has the last word on the configuration, such as to set callbacks. May be NULL. */
    void (*adjust)(rd_kafka_conf_t *conf, void *adjustment);
    void *adjustment;
    void *context; /* for callbacks: see kafka_connection_context */
} KafkaRole;

/* Does not wait for a broker. Fails with ERROR_USAGE. */
KafkaConnection *kafka_connection_new(const KafkaSettings *settings, const KafkaRole *role,
                                      GError **error);

/* Destroy its messages, topics and queues first. It does not wait to leave a consumer group. */
void kafka_connection_free(KafkaConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaConnection, kafka_connection_free)

rd_kafka_t *kafka_connection_handle(const KafkaConnection *connection);

/* KafkaRole.context, from the opaque pointer that librdkafka gives a callback. */
void *kafka_connection_context(void *opaque);

/* The metadata of one topic, which the caller destroys, or NULL if no broker answers. The error
 * names the cause: it is ERROR_FAILED if a broker refused or could not be found, and
 * ERROR_UNAVAILABLE if there was only silence. Causes arrive as the handle is polled; this polls
 * it unless it is a group's consumer. */
const rd_kafka_metadata_t *kafka_connection_describe(KafkaConnection *connection, const char *topic,
                                                     int timeout, GError **error);

/* False, with ERROR_NOT_FOUND or ERROR_FAILED, if the metadata says that the topic is unusable. */
bool kafka_connection_check_topic(const KafkaConnection *connection,
                                  const rd_kafka_metadata_t *metadata, GError **error);

/* The two above in one. */
bool kafka_connection_has_topic(KafkaConnection *connection, const char *topic, int timeout,
                                GError **error);

typedef rd_kafka_topic_partition_list_t KafkaPartitionList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaPartitionList, rd_kafka_topic_partition_list_destroy)

/* Milliseconds that only go forward. */
static inline int64_t kafka_clock(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}
