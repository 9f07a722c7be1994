/* A connection that fetches the partitions assigned to it. It joins no consumer group, and it never
 * commits or resets an offset by itself. */
#pragma once

#include "consumer/kafka/connection.h"

/* Poll the connection with rd_kafka_consumer_poll, one message at a time, because the batch calls
 * lose messages in most versions of librdkafka. If `group` is NULL, it is the one in the user's
 * properties, or `tidings`. `internal` is as in KafkaRole. `*skip_history` is set to whether the
 * user asked for auto.offset.reset=latest. Fails with ERROR_USAGE. */
KafkaConnection *kafka_fetcher_connect(const KafkaSettings *settings, const char *group,
                                       bool internal, bool *skip_history, GError **error);

/* Commits `offsets` to the group and waits up to `timeout`, which may be 0, for the answer. A
 * failure is only logged. */
void kafka_fetcher_commit(KafkaConnection *connection, const KafkaPartitionList *offsets,
                          int timeout);
