#include "consumer/kafka/connection.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/background.h"
#include "consumer/kafka/limits.h"

#include <string.h>
#include <syslog.h>

/* Earlier versions repeat the nonce in a SCRAM login, which Kafka 4 refuses. */
enum {
    FIRST_VERSION_WITH_FIXED_SCRAM = 0x02060100
};

struct KafkaConnection {
    gatomicrefcount references;
    rd_kafka_t *handle;
    OauthRefresher *oauth; /* NULL unless Tidings supplies its tokens */
    void *context;
    char *brokers;
    bool polled_by_owner;
    bool has_scram_bug;
    bool transactional;
    _Atomic int64_t throttled_until;
    pthread_mutex_t lock; /* Guards cause and throttle_logged_at. */
    char *cause;          /* why a broker could not be reached, or NULL */
    int64_t throttle_logged_at;
};

static const KafkaProperty common_defaults[] = {
    {"client.id", "tidings"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {0},
};

/* A default that this version of the library does not know is skipped. */
static void set_all(rd_kafka_conf_t *conf, const KafkaProperty *properties)
{
    for (; properties && properties->name; properties++)
        rd_kafka_conf_set(conf, properties->name, properties->value, NULL, 0);
}

/* Tidings reports failures itself, so librdkafka's log shows only with --verbose. Its debug lines
 * always show, because it writes them only if the user has set `-X debug`. */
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
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && connection->has_scram_bug)
        advice = "; if the password is right: SCRAM login to Kafka 4 needs librdkafka 2.6.1 or "
                 "later, so upgrade it or use sasl.mechanism=PLAIN over TLS";
    replace_cause(connection, g_strconcat(reason, advice, NULL));
}

int64_t kafka_connection_throttled_until(const KafkaConnection *connection)
{
    return atomic_load(&connection->throttled_until);
}

const char *kafka_connection_throttling(const KafkaConnection *connection)
{
    int64_t until = kafka_connection_throttled_until(connection);
    if (!until || kafka_clock() > until + KAFKA_QUOTA_WINDOW)
        return NULL;
    return rd_kafka_type(connection->handle) == RD_KAFKA_PRODUCER
               ? "writing is throttled by a quota on the brokers (producer_byte_rate)"
               : "reading is throttled by a quota on the brokers (consumer_byte_rate)";
}

static void on_throttle(G_GNUC_UNUSED rd_kafka_t *handle, const char *broker,
                        G_GNUC_UNUSED int32_t broker_id, int delay, void *opaque)
{
    KafkaConnection *connection = opaque;
    if (delay < KAFKA_NOTABLE_THROTTLE)
        return;
    int64_t now = kafka_clock();
    atomic_store(&connection->throttled_until, now + delay);
    LOCK_GUARD(&connection->lock);
    if (connection->throttle_logged_at &&
        now - connection->throttle_logged_at < KAFKA_REMINDER_INTERVAL)
        return;
    connection->throttle_logged_at = now;
    g_warning("Kafka: %s. %s has just imposed a pause of %d ms",
              kafka_connection_throttling(connection), broker, delay);
}

static void remember_settings(KafkaConnection *connection, const rd_kafka_conf_t *conf)
{
    g_autofree char *mechanism = kafka_properties_get(conf, "sasl.mechanisms");
    g_autofree char *group = kafka_properties_get(conf, "group.id");
    g_autofree char *transactional_id = kafka_properties_get(conf, "transactional.id");
    connection->brokers = kafka_properties_get(conf, "bootstrap.servers");
    connection->polled_by_owner = group != NULL;
    connection->transactional = transactional_id != NULL;
    connection->has_scram_bug = mechanism && g_str_has_prefix(mechanism, "SCRAM") &&
                                rd_kafka_version() < FIRST_VERSION_WITH_FIXED_SCRAM;
}

KafkaConnection *kafka_connection_new(const KafkaSettings *settings, const KafkaRole *role,
                                      GError **error)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set_all(conf, common_defaults);
    set_all(conf, role->defaults);
    g_auto(OauthConfig) oauth = {0};
    if (!kafka_properties_apply(settings, conf, &oauth, error)) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    set_all(conf, role->fixed);
    if (role->internal)
        rd_kafka_conf_set(conf, "isolation.level", "read_committed", NULL, 0);

    g_autoptr(KafkaConnection) connection = g_new0(KafkaConnection, 1);
    g_atomic_ref_count_init(&connection->references);
    pthread_mutex_init(&connection->lock, NULL);
    connection->context = role->context;
    rd_kafka_conf_set_opaque(conf, connection);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_throttle_cb(conf, on_throttle);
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
    if (oauth.file || oauth.command)
        connection->oauth = oauth_attach(&oauth, connection->handle);
    return g_steal_pointer(&connection);
}

KafkaConnection *kafka_connection_ref(KafkaConnection *connection)
{
    g_atomic_ref_count_inc(&connection->references);
    return connection;
}

/* librdkafka frees a transaction's error message twice if a request fails while its producer is
 * being destroyed. A purge spares a request that is partly sent, so that one is waited for. */
static void drain(rd_kafka_t *producer)
{
    do
        rd_kafka_purge(producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    while (rd_kafka_flush(producer, KAFKA_TICK));
}

static void destroy(void *data)
{
    KafkaConnection *connection = data;
    if (connection->oauth)
        oauth_detach(connection->oauth, connection->handle);
    if (connection->handle && connection->transactional &&
        rd_kafka_type(connection->handle) == RD_KAFKA_PRODUCER)
        drain(connection->handle);
    if (connection->handle)
        rd_kafka_destroy_flags(connection->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    pthread_mutex_destroy(&connection->lock);
    g_free(connection->brokers);
    g_free(connection->cause);
    g_free(connection);
}

void kafka_connection_unref(KafkaConnection *connection)
{
    if (g_atomic_ref_count_dec(&connection->references))
        background_release(destroy, connection);
}

void kafka_connection_abandon(KafkaConnection *connection)
{
    background_note_abandoned();
    if (connection->oauth)
        oauth_detach(connection->oauth, connection->handle);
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
    bool failed = false;
    g_autofree char *no_token =
        connection->oauth ? oauth_explain(connection->oauth, &failed) : NULL;
    if (no_token) {
        g_set_error(error, TIDINGS_ERROR, failed ? ERROR_FAILED : ERROR_UNAVAILABLE,
                    "cannot log in to Kafka at %s: %s", connection->brokers, no_token);
        return;
    }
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
