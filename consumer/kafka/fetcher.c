#include "consumer/kafka/fetcher.h"

#include "consumer/kafka/limits.h"

/* librdkafka stops fetching for a second when its queue is full. Where that pause can be
 * shortened, a small queue will do. Elsewhere the queue must hold a second of the fastest ingest.
 */
#define QUEUE_PAUSE "fetch.queue.backoff.ms"
#define SMALL_QUEUE_KILOBYTES "65536"
#define LARGE_QUEUE_KILOBYTES "262144"

static const KafkaProperty fixed[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.partition.eof", "true"},
    {0},
};

typedef struct {
    const char *group;
    bool *skip_history;
} Adjustment;

static bool queue_pause_is_settable(void)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    bool settable = rd_kafka_conf_set(conf, QUEUE_PAUSE, "1", NULL, 0) == RD_KAFKA_CONF_OK;
    rd_kafka_conf_destroy(conf);
    return settable;
}

static void report_commit(G_GNUC_UNUSED rd_kafka_t *handle, rd_kafka_resp_err_t code,
                          G_GNUC_UNUSED KafkaPartitionList *offsets, G_GNUC_UNUSED void *opaque)
{
    if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
        code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
        g_warning("Kafka refuses the offsets of this --group (%s); only lag monitors use them",
                  rd_kafka_err2str(code));
    else if (code)
        g_info("The group's offsets were not committed: %s", rd_kafka_err2str(code));
}

static void adjust(rd_kafka_conf_t *conf, void *context)
{
    const Adjustment *adjustment = context;
    /* librdkafka reports any spelling of "latest" by this name. */
    g_autofree char *reset = kafka_properties_get(conf, "auto.offset.reset");
    *adjustment->skip_history = g_strcmp0(reset, "largest") == 0;
    rd_kafka_conf_set(conf, "auto.offset.reset", "error", NULL, 0);
    if (adjustment->group)
        rd_kafka_conf_set(conf, "group.id", adjustment->group, NULL, 0);
    rd_kafka_conf_set_offset_commit_cb(conf, report_commit);
}

KafkaConnection *kafka_fetcher_connect(const KafkaSettings *settings, const char *group,
                                       bool internal, bool *skip_history, GError **error)
{
    const KafkaProperty defaults[] = {
        {"group.id", "tidings"},
        {"auto.offset.reset", "earliest"},
        {"check.crcs", "true"},
        /* Closing waits for a session's length if a commit finds no broker. */
        {"session.timeout.ms", G_STRINGIFY(KAFKA_COMMIT_TIMEOUT)},
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        {"queued.min.messages", "500000"},
        {"queued.max.messages.kbytes",
         queue_pause_is_settable() ? SMALL_QUEUE_KILOBYTES : LARGE_QUEUE_KILOBYTES},
        {QUEUE_PAUSE, "10"},
        {0},
    };
    Adjustment adjustment = {group, skip_history};
    KafkaRole role = {RD_KAFKA_CONSUMER,   defaults, fixed, adjust, &adjustment,
                      .internal = internal};
    KafkaConnection *connection = kafka_connection_new(settings, &role, error);
    if (connection)
        rd_kafka_poll_set_consumer(kafka_connection_handle(connection));
    return connection;
}

void kafka_fetcher_commit(KafkaConnection *connection, const KafkaPartitionList *offsets,
                          int timeout)
{
    rd_kafka_t *handle = kafka_connection_handle(connection);
    if (!offsets->cnt)
        return;
    if (!timeout) {
        rd_kafka_commit(handle, offsets, true);
        return;
    }
    /* A synchronous commit has no timeout, so the answer is awaited on a queue. */
    rd_kafka_queue_t *answers = rd_kafka_queue_new(handle);
    if (!rd_kafka_commit_queue(handle, offsets, answers, report_commit, NULL))
        rd_kafka_queue_poll_callback(answers, timeout);
    rd_kafka_queue_destroy(answers);
}
