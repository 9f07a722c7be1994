#include "cluster/topic.h"

#include "cluster/limits.h"
#include "cluster/state.h"
#include "consumer/kafka/limits.h"
#include "base/error.h"
#include "index/store/side_file.h"

enum {
    BROKERS_REPLICATION = -1,
    AWAIT_CREATION_TRIES = 50,
};

char *topic_of_shards(const char *name)
{
    return g_strconcat(name, "-shards", NULL);
}

static bool check_topic(KafkaConnection *connection, const char *name, GError **error)
{
    g_autofree char *topic = topic_of_shards(name);
    return kafka_connection_has_topic(connection, topic, KAFKA_FIRST_TIMEOUT, error);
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

static bool create_topic(KafkaConnection *connection, const Charter *charter, GError **error)
{
    rd_kafka_t *handle = kafka_connection_handle(connection);
    g_autofree char *topic = topic_of_shards(charter->name);
    char reason[KAFKA_MESSAGE_SIZE];
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(topic, (int)charter->shards,
                                                        BROKERS_REPLICATION, reason, sizeof reason);
    rd_kafka_NewTopic_set_config(wanted, "max.message.bytes", G_STRINGIFY(ROUTER_LARGEST_MESSAGE));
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

/* The next node must not find it missing because the news has not reached every broker. */
static void await_topic(KafkaConnection *connection, const char *name)
{
    for (int tries = 0; tries < AWAIT_CREATION_TRIES && !check_topic(connection, name, NULL);
         tries++)
        g_usleep(CLUSTER_RETRY_EVERY * G_TIME_SPAN_MILLISECOND);
}

/* Fails with ERROR_NOT_FOUND if a topic is needed. */
static bool find_topic(Cluster *cluster, KafkaConnection *connection, Charter *charter,
                       GError **error)
{
    charter_clear(charter);
    if (!charter_read(cluster->directory, charter, error))
        return false;
    return check_topic(connection, charter->name ? charter->name : charter->group, error) &&
           (charter->name || FAIL(error, ERROR_NOT_FOUND, "there is no topic yet"));
}

static bool make_topic(Cluster *cluster, KafkaConnection *connection, Charter *charter,
                       GError **error)
{
    if (charter->name && !cluster_is_stopped(cluster))
        return FAIL(error, ERROR_FAILED,
                    "these brokers lack the topic of the other nodes, %s-shards; check --brokers, "
                    "or if it was deleted, stop all nodes and start them again",
                    charter->name);
    if (charter->name)
        g_warning("Kafka no longer has %s-shards, so the topics are read again from their start",
                  charter->name);
    g_free(charter->name);
    charter->name = g_strdup_printf("%s-%08x", charter->group, g_random_int());
    if (!create_topic(connection, charter, error))
        return false;
    await_topic(connection, charter->name);
    return charter_write(cluster->directory, charter, error);
}

char *topic_prepare(Cluster *cluster, KafkaConnection *connection, GError **error)
{
    g_auto(Charter) charter = {0};
    g_autoptr(SideLock) lock = NULL;
    g_autoptr(GError) cause = NULL;
    if (!find_topic(cluster, connection, &charter, &cause) && cause->code == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        lock = side_lock_take(cluster->directory, &cause);
    }
    if (lock && !find_topic(cluster, connection, &charter, &cause) &&
        cause->code == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        make_topic(cluster, connection, &charter, &cause);
    }
    if (!cause)
        return g_strdup(charter.name);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
