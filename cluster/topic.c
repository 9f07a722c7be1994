#include "cluster/topic.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/state.h"
#include "consumer/kafka/limits.h"
#include "index/store/side_file.h"

enum {
    DEFAULT_REPLICATION = -1,
    AWAIT_CREATION_TRIES = 50,
};

char *topic_of_shards(const char *name)
{
    return g_strconcat(name, "-shards", NULL);
}

static bool check_topic(KafkaConnection *connection, const char *name, GError **error)
{
    g_autofree char *topic = topic_of_shards(name);
    return kafka_connection_has_topic(connection, topic, KAFKA_MIN_TIMEOUT, error);
}

static bool report_creation(rd_kafka_event_t *event, const char *topic, GError **error)
{
    size_t count = 0;
    const rd_kafka_topic_result_t **results = NULL;
    if (!rd_kafka_event_error(event))
        results =
            rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event), &count);
    if (count && !rd_kafka_topic_result_error(*results))
        return true;
    return FAIL(error, ERROR_FAILED, "cannot create the Kafka topic %s: %s", topic,
                count ? rd_kafka_topic_result_error_string(*results)
                      : rd_kafka_event_error_string(event));
}

static bool create_topic(KafkaConnection *connection, const ClusterMetadata *metadata,
                         GError **error)
{
    rd_kafka_t *handle = kafka_connection_handle(connection);
    g_autofree char *topic = topic_of_shards(metadata->name);
    char reason[KAFKA_MESSAGE_SIZE];
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic, (int)metadata->shards,
                                                        DEFAULT_REPLICATION, reason, sizeof reason);
    rd_kafka_NewTopic_set_config(wanted, "max.message.bytes",
                                 G_STRINGIFY(SHARD_TOPIC_MAX_MESSAGE_BYTES));
    rd_kafka_NewTopic_set_config(wanted, "cleanup.policy", "delete");
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_AdminOptions_set_request_timeout(options, CLUSTER_KAFKA_TIMEOUT, reason,
                                              sizeof reason);
    rd_kafka_AdminOptions_set_operation_timeout(options, CLUSTER_KAFKA_TIMEOUT, reason,
                                                sizeof reason);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(handle);
    rd_kafka_CreateTopics(handle, &wanted, 1, options, answers);
    rd_kafka_event_t *event = rd_kafka_queue_poll(answers, -1);
    bool created = report_creation(event, topic, error);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answers);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_NewTopic_destroy(wanted);
    return created;
}

/* Brokers learn of a new topic a moment later. Until then another node would find it missing, so
 * its name is not yet published. */
static void await_topic(KafkaConnection *connection, const char *name)
{
    for (int tries = 0; tries < AWAIT_CREATION_TRIES && !check_topic(connection, name, NULL);
         tries++)
        g_usleep(CLUSTER_RETRY_INTERVAL * G_TIME_SPAN_MILLISECOND);
}

/* Reads the metadata again and checks its topic. Fails with ERROR_NOT_FOUND if one must be created.
 * Before the cluster has a name, it asks for any topic, to learn whether Kafka can be reached. */
static bool find_topic(Cluster *cluster, KafkaConnection *connection, ClusterMetadata *metadata,
                       GError **error)
{
    cluster_metadata_clear(metadata);
    if (!cluster_metadata_read(cluster->directory, metadata, error))
        return false;
    return check_topic(connection, metadata->name ? metadata->name : metadata->group, error) &&
           (metadata->name || FAIL(error, ERROR_NOT_FOUND, "there is no topic yet"));
}

static bool make_topic(Cluster *cluster, KafkaConnection *connection, ClusterMetadata *metadata,
                       GError **error)
{
    if (metadata->name && !cluster_is_stopped(cluster))
        return FAIL(error, ERROR_FAILED,
                    "these brokers lack the topic of the other nodes, %s-shards; check --brokers, "
                    "or if it was deleted, stop all nodes and start them again",
                    metadata->name);
    if (metadata->name)
        g_warning("Kafka no longer has %s-shards, so the topics are read again from their start",
                  metadata->name);
    g_free(metadata->name);
    metadata->name = g_strdup_printf("%s-%08x", metadata->group, g_random_int());
    if (!create_topic(connection, metadata, error))
        return false;
    await_topic(connection, metadata->name);
    return cluster_metadata_write(cluster->directory, metadata, error);
}

char *topic_prepare(Cluster *cluster, KafkaConnection *connection, GError **error)
{
    g_auto(ClusterMetadata) metadata = {0};
    g_autoptr(SideLock) lock = NULL;
    g_autoptr(GError) cause = NULL;
    if (!find_topic(cluster, connection, &metadata, &cause) && cause->code == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        lock = side_lock_take(cluster->directory, &cause);
    }
    if (lock && !find_topic(cluster, connection, &metadata, &cause) &&
        cause->code == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        make_topic(cluster, connection, &metadata, &cause);
    }
    if (!cause)
        return g_strdup(metadata.name);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
