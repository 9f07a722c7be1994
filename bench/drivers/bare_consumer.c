/* Usage: bare_consumer BROKERS TOPIC PARTITIONS MESSAGES [--arrivals]
 * Reads that many messages with librdkafka and drops them. With --arrivals it prints `ready` once
 * it has seen a partition's end, and finally the monotonic microsecond at which each one came. */
#include <glib.h>
#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    MESSAGE_SIZE = 512,
    TIMEOUT_MILLISECONDS = 60000,
    DECIMAL = 10,
};

static _Noreturn void fail(const char *reason)
{
    fprintf(stderr, "bare_consumer: %s\n", reason);
    _Exit(EXIT_FAILURE);
}

static rd_kafka_t *open_consumer(const char *brokers, const char *topic, int partitions)
{
    const char *const settings[][2] = {
        {"bootstrap.servers", brokers},
        {"group.id", "bare"},
        {"enable.auto.commit", "false"},
        {"enable.partition.eof", "true"},
        /* A full queue would stall fetching for a second. */
        {"queued.min.messages", "10000000"},
        {"queued.max.messages.kbytes", "1048576"},
    };
    char message[MESSAGE_SIZE];
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (rd_kafka_conf_set(configuration, settings[i][0], settings[i][1], message, MESSAGE_SIZE))
            fail(message);
    }
    rd_kafka_t *consumer = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, message, MESSAGE_SIZE);
    if (!consumer)
        fail(message);
    /* Assigning before the leaders are known would add half a second of waiting. */
    const struct rd_kafka_metadata *metadata;
    if (rd_kafka_metadata(consumer, true, NULL, &metadata, TIMEOUT_MILLISECONDS))
        fail("the broker does not answer");
    rd_kafka_metadata_destroy(metadata);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(partitions);
    for (int partition = 0; partition < partitions; partition++)
        rd_kafka_topic_partition_list_add(list, topic, partition)->offset = 0;
    if (rd_kafka_assign(consumer, list))
        fail("the partitions could not be assigned");
    rd_kafka_topic_partition_list_destroy(list);
    return consumer;
}

/* False at the end of a partition. */
static bool take_message(rd_kafka_t *consumer)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, TIMEOUT_MILLISECONDS);
    if (!message)
        fail("no message came in time");
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
        fail(rd_kafka_message_errstr(message));
    bool taken = !message->err;
    rd_kafka_message_destroy(message);
    return taken;
}

int main(int count, char **arguments)
{
    enum {
        BROKERS = 1,
        TOPIC,
        PARTITIONS,
        MESSAGES,
        ARRIVALS
    };
    if (count <= MESSAGES)
        fail("expected BROKERS TOPIC PARTITIONS MESSAGES [--arrivals]");
    int partitions = (int)strtol(arguments[PARTITIONS], NULL, DECIMAL);
    size_t messages = strtoul(arguments[MESSAGES], NULL, DECIMAL);
    g_autofree int64_t *arrivals = count > ARRIVALS ? g_new(int64_t, messages) : NULL;
    rd_kafka_t *consumer = open_consumer(arguments[BROKERS], arguments[TOPIC], partitions);

    if (arrivals) {
        if (take_message(consumer))
            fail("the topic must be empty at first");
        puts("ready");
        fflush(stdout);
    }
    for (size_t taken = 0; taken < messages; taken++) {
        while (!take_message(consumer))
            continue;
        if (arrivals)
            arrivals[taken] = g_get_monotonic_time();
    }
    for (size_t i = 0; arrivals && i < messages; i++)
        printf("%" G_GINT64_FORMAT "\n", arrivals[i]);
    /* Closing would wait for the last fetch, which is no part of reading. */
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}
