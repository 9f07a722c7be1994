#include "consumer/kafka/producer.h"

#include "base/error.h"
#include "consumer/kafka/connection.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"

struct KafkaProducer {
    KafkaConnection *connection;
    rd_kafka_t *handle;
    char *topic;
    rd_kafka_resp_err_t failure; /* the error of the first message that was not delivered */
};

static const KafkaProperty defaults[] = {
    {"enable.idempotence", "true"},
    {"compression.type", "lz4"},
    {"partitioner", "murmur2_random"}, /* A key goes where Java's clients would put it. */
    {"queue.buffering.max.kbytes", "65536"},
    {"message.timeout.ms", G_STRINGIFY(KAFKA_OUTAGE_TIMEOUT)},
    {0},
};

static const KafkaProperty fixed[] = {{"group.id", NULL}, {"transactional.id", NULL}, {0}};

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *handle, const rd_kafka_message_t *message,
                        void *opaque)
{
    KafkaProducer *producer = kafka_connection_context(opaque);
    if (!producer->failure)
        producer->failure = message->err;
}

static void report_deliveries(rd_kafka_conf_t *conf, G_GNUC_UNUSED void *adjustment)
{
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
}

/* Asking creates the topic, where the brokers allow that, but only a later answer shows it. */
static bool await_topic(KafkaProducer *producer, GError **error)
{
    KafkaOutage outage = {0};
    for (int timeout = KAFKA_MIN_TIMEOUT;;) {
        g_autoptr(GError) cause = NULL;
        if (kafka_connection_has_topic(producer->connection, producer->topic, timeout, &cause))
            return true;
        if (!kafka_outage_update(&outage, cause, false, kafka_clock())) {
            g_set_error_literal(error, TIDINGS_ERROR, ERROR_FAILED, cause->message);
            return false;
        }
        if (cause->code == ERROR_UNAVAILABLE)
            timeout = MIN(2 * timeout, KAFKA_MAX_TIMEOUT);
        rd_kafka_poll(producer->handle, KAFKA_TICK);
    }
}

KafkaProducer *kafka_producer_new(const KafkaSettings *settings, const char *topic, GError **error)
{
    g_autoptr(KafkaProducer) producer = g_new0(KafkaProducer, 1);
    producer->topic = g_strdup(topic);
    KafkaRole role = {RD_KAFKA_PRODUCER, defaults, fixed, report_deliveries, .context = producer};
    producer->connection = kafka_connection_new(settings, &role, error);
    if (!producer->connection)
        return NULL;
    producer->handle = kafka_connection_handle(producer->connection);
    return await_topic(producer, error) ? g_steal_pointer(&producer) : NULL;
}

static bool all_delivered(const KafkaProducer *producer, GError **error)
{
    if (producer->failure)
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED, "cannot write to the Kafka topic '%s': %s",
                    producer->topic, rd_kafka_err2str(producer->failure));
    return !producer->failure;
}

bool kafka_producer_send(KafkaProducer *producer, Slice key, Slice value, GError **error)
{
    rd_kafka_resp_err_t code;
    do {
        code = rd_kafka_producev(
            producer->handle, RD_KAFKA_V_TOPIC(producer->topic),
            RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(key.data, key.length),
            RD_KAFKA_V_VALUE((void *)value.data, value.length), RD_KAFKA_V_END);
        rd_kafka_poll(producer->handle, code == RD_KAFKA_RESP_ERR__QUEUE_FULL ? KAFKA_TICK : 0);
    } while (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && !producer->failure);

    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        g_set_error(error, TIDINGS_ERROR, ERROR_RECORD,
                    "a record of %zu bytes is too large for Kafka; raise -X message.max.bytes and "
                    "the topic's max.message.bytes",
                    value.length);
        return false;
    }
    if (!producer->failure)
        producer->failure = code;
    return all_delivered(producer, error);
}

bool kafka_producer_flush(KafkaProducer *producer, GError **error)
{
    /* The loop ends, because every message is acknowledged or times out. */
    while (!producer->failure && rd_kafka_flush(producer->handle, KAFKA_TICK))
        continue;
    return all_delivered(producer, error);
}

void kafka_producer_free(KafkaProducer *producer)
{
    g_clear_pointer(&producer->connection, kafka_connection_unref);
    g_free(producer->topic);
    g_free(producer);
}
