#include "consumer/kafka/connection.h"

#include "base/error.h"
#include "base/threads.h"

#include <string.h>
#include <syslog.h>

/* Earlier versions repeat the nonce in a SCRAM login, which Kafka 4 refuses. */
enum {
    VERSION_WITH_SOUND_SCRAM = 0x02060100
};

struct KafkaConnection {
    rd_kafka_t *handle;
    void *context;
    char *brokers;
    bool polled_by_owner;
    bool doubtful_scram;
    pthread_mutex_t lock; /* guards `cause` */
    char *cause;
};

static const KafkaProperty common_defaults[] = {
    {"client.id", "tidings"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {0},
};

/* A default that this version of the library does not know is passed over. */
static void set_all(rd_kafka_conf_t *conf, const KafkaProperty *properties)
{
    for (; properties && properties->name; properties++)
        rd_kafka_conf_set(conf, properties->name, properties->value, NULL, 0);
}

/* Failures are reported once, by whoever meets them. Debug lines come only with `-X debug`. */
static void on_log(G_GNUC_UNUSED const rd_kafka_t *handle, int level, const char *facility,
                   const char *text)
{
    g_log(G_LOG_DOMAIN, level == LOG_DEBUG ? G_LOG_LEVEL_MESSAGE : G_LOG_LEVEL_INFO,
          "librdkafka %s: %s", facility, text);
}

static void replace_cause(KafkaConnection *connection, char *cause)
{
    LOCK_GUARD(&connection->lock);
    g_free(connection->cause);
    connection->cause = cause;
}

static void on_error(G_GNUC_UNUSED rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    KafkaConnection *connection = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return; /* It follows the error that says why. */
    const char *advice = "";
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && connection->doubtful_scram)
        advice = "; if the password is right: SCRAM login to Kafka 4 needs librdkafka 2.6.1 or "
                 "later, so upgrade it or use sasl.mechanism=PLAIN over TLS";
    replace_cause(connection, g_strconcat(reason, advice, NULL));
}

static void remember_settings(KafkaConnection *connection, const rd_kafka_conf_t *conf)
{
    g_autofree char *mechanism = kafka_properties_get(conf, "sasl.mechanisms");
    g_autofree char *group = kafka_properties_get(conf, "group.id");
    connection->brokers = kafka_properties_get(conf, "bootstrap.servers");
    connection->polled_by_owner = group != NULL;
    connection->doubtful_scram = mechanism && g_str_has_prefix(mechanism, "SCRAM") &&
                                 rd_kafka_version() < VERSION_WITH_SOUND_SCRAM;
}

KafkaConnection *kafka_connection_new(const KafkaSettings *settings, const KafkaRole *role,
                                      GError **error)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set_all(conf, common_defaults);
    set_all(conf, role->defaults);
    if (!kafka_properties_apply(settings, conf, error)) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    set_all(conf, role->fixed);

    g_autoptr(KafkaConnection) connection = g_new0(KafkaConnection, 1);
    pthread_mutex_init(&connection->lock, NULL);
    connection->context = role->context;
    rd_kafka_conf_set_opaque(conf, connection);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (role->adjust)
        role->adjust(conf, role->adjustment);
    remember_settings(connection, conf);

    char reason[KAFKA_MESSAGE_SIZE];
    connection->handle = rd_kafka_new(role->type, conf, reason, sizeof reason);
    if (!connection->handle) {
        rd_kafka_conf_destroy(conf);
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "Kafka's properties: %s", reason);
        return NULL;
    }
    return g_steal_pointer(&connection);
}

void kafka_connection_free(KafkaConnection *connection)
{
    if (connection->handle)
        rd_kafka_destroy_flags(connection->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    pthread_mutex_destroy(&connection->lock);
    g_free(connection->brokers);
    g_free(connection->cause);
    g_free(connection);
}

rd_kafka_t *kafka_connection_handle(const KafkaConnection *connection)
{
    return connection->handle;
}

void *kafka_connection_context(void *opaque)
{
    return ((KafkaConnection *)opaque)->context;
}

static void explain_silence(KafkaConnection *connection, GError **error)
{
    LOCK_GUARD(&connection->lock);
    g_set_error(error, TIDINGS_ERROR, connection->cause ? ERROR_FAILED : ERROR_UNAVAILABLE,
                "cannot reach Kafka at %s: %s", connection->brokers,
                connection->cause ? connection->cause : "no answer");
}

const rd_kafka_metadata_t *kafka_connection_describe(KafkaConnection *connection, const char *topic,
                                                     int timeout, GError **error)
{
    rd_kafka_topic_t *named = rd_kafka_topic_new(connection->handle, topic, NULL);
    if (!named) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "Kafka topic '%s': %s", topic,
                    rd_kafka_err2str(rd_kafka_last_error()));
        return NULL;
    }
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code = rd_kafka_metadata(connection->handle, 0, named, &metadata, timeout);
    rd_kafka_topic_destroy(named);
    if (!connection->polled_by_owner)
        rd_kafka_poll(connection->handle, 0);
    if (code) {
        explain_silence(connection, error);
        return NULL;
    }
    replace_cause(connection, NULL);
    return metadata;
}

bool kafka_connection_check_topic(const KafkaConnection *connection,
                                  const rd_kafka_metadata_t *metadata, GError **error)
{
    if (metadata->topic_cnt != 1) {
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "Kafka at %s did not describe the topic",
                    connection->brokers);
        return false;
    }
    const rd_kafka_metadata_topic_t *topic = metadata->topics;
    if (topic->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        g_set_error(error, TIDINGS_ERROR, ERROR_NOT_FOUND,
                    "the topic '%s' does not exist in Kafka at %s", topic->topic,
                    connection->brokers);
    else if (topic->err)
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "Kafka topic '%s': %s", topic->topic,
                    rd_kafka_err2str(topic->err));
    return !topic->err;
}

bool kafka_connection_has_topic(KafkaConnection *connection, const char *topic, int timeout,
                                GError **error)
{
    const rd_kafka_metadata_t *metadata =
        kafka_connection_describe(connection, topic, timeout, error);
    if (!metadata)
        return false;
    bool usable = kafka_connection_check_topic(connection, metadata, error);
    rd_kafka_metadata_destroy(metadata);
    return usable;
}
