/* A librdkafka client that remembers why it last failed to reach a broker, and whether a quota is
 * holding it back. Any thread may use it. */
#pragma once

#include "consumer/kafka/properties.h"

typedef struct KafkaConnection KafkaConnection;

typedef struct {
    const char *name;
    const char *value;
} KafkaProperty;

/* Says what a connection is for. Both lists end with {0}, and either may be NULL. */
typedef struct {
    rd_kafka_type_t type;
    const KafkaProperty *defaults; /* the user's properties override these */
    const KafkaProperty *fixed;    /* these override the user's properties */
    /* Is called last, with `adjustment`, for example to set callbacks. It may be NULL. */
    void (*adjust)(rd_kafka_conf_t *conf, void *adjustment);
    void *adjustment;
    void *context; /* what kafka_connection_context returns to callbacks */
    bool internal; /* it reads Tidings' own transactions, so it sees only those that committed */
} KafkaRole;

/* Does not wait for a broker. Fails with ERROR_USAGE. */
KafkaConnection *kafka_connection_new(const KafkaSettings *settings, const KafkaRole *role,
                                      GError **error);

KafkaConnection *kafka_connection_ref(KafkaConnection *connection);

/* The last reference closes the client, which takes at most KAFKA_CLOSE_TIMEOUT. Destroy its
 * messages, topics and queues before that. It does not wait to leave a consumer group. */
void kafka_connection_unref(KafkaConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaConnection, kafka_connection_unref)

/* Takes the only reference, and leaves the client running until the process exits. It is for a
 * client that librdkafka cannot destroy safely. */
void kafka_connection_abandon(KafkaConnection *connection);

rd_kafka_t *kafka_connection_handle(const KafkaConnection *connection);

/* Returns KafkaRole.context, given the opaque pointer that librdkafka passes to a callback. */
void *kafka_connection_context(void *opaque);

/* Returns the metadata of one topic, which the caller destroys, or NULL if no broker answers. The
 * error then names the cause. It is ERROR_FAILED if a broker refused or could not be found, and
 * ERROR_UNAVAILABLE if there was only silence. librdkafka reports causes when it is polled, so this
 * polls the client, unless it has a group and is therefore polled by its owner. */
const rd_kafka_metadata_t *kafka_connection_describe(KafkaConnection *connection, const char *topic,
                                                     int timeout, GError **error);

/* Fails with ERROR_NOT_FOUND or ERROR_FAILED if the metadata says that the topic is unusable. */
bool kafka_connection_check_topic(const KafkaConnection *connection,
                                  const rd_kafka_metadata_t *metadata, GError **error);

/* Describes the topic and checks it. */
bool kafka_connection_has_topic(KafkaConnection *connection, const char *topic, int timeout,
                                GError **error);

/* Returns the kafka_clock time at which a quota's latest delay ends or ended; 0 if there was none.
 */
int64_t kafka_connection_throttled_until(const KafkaConnection *connection);

/* Returns a static sentence if a quota has delayed the client recently, and otherwise NULL. */
const char *kafka_connection_throttling(const KafkaConnection *connection);

typedef rd_kafka_topic_partition_list_t KafkaPartitionList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaPartitionList, rd_kafka_topic_partition_list_destroy)

typedef rd_kafka_error_t KafkaError;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaError, rd_kafka_error_destroy)

/* Returns the monotonic time in milliseconds. */
static inline int64_t kafka_clock(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

/* Returns the timeout that ends at a kafka_clock time, or 0 if that has passed. */
static inline int kafka_until(int64_t deadline)
{
    int64_t left = deadline - kafka_clock();
    return (int)MAX(left, 0);
}
