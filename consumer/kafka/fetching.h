/* A connection that fetches partitions. It never commits an offset by itself. */
#pragma once

#include "consumer/kafka/connection.h"

typedef struct {
    const char *group; /* NULL for the properties' or `tidings` */
    bool joins;        /* the group, which then hands it partitions */
    /* Has the last word on the configuration, as in KafkaRole. May be NULL. */
    void (*adjust)(rd_kafka_conf_t *conf, void *context);
    void *context;
} KafkaFetching;

/* Poll it with rd_kafka_consumer_poll, one message at a time: the batch calls lose messages in most
 * versions of librdkafka. `*skip_history` says whether the user set auto.offset.reset=latest.
 * Fails with ERROR_USAGE. */
KafkaConnection *kafka_fetching_connect(const KafkaSettings *settings,
                                        const KafkaFetching *fetching, bool *skip_history,
                                        GError **error);

/* Commits `offsets` to the group and waits up to `timeout`, which may be 0, for the answer. A
 * failure is only logged. */
void kafka_fetching_commit(KafkaConnection *connection, const KafkaPartitionList *offsets,
                           int timeout);
