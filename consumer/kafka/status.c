#include "consumer/kafka/status.h"

void kafka_status_copy(KafkaStatus *copy, const KafkaStatus *status)
{
    *copy = (KafkaStatus){.caught_up = status->caught_up};
    kafka_status_add(copy, status);
}

void kafka_status_add(KafkaStatus *sum, const KafkaStatus *more)
{
    sum->partitions = g_renew(KafkaPartitionStatus, sum->partitions,
                              sum->partition_count + more->partition_count);
    for (size_t i = 0; i < more->partition_count; i++)
        sum->partitions[sum->partition_count++] = more->partitions[i];
    sum->lag += more->lag;
    sum->messages += more->messages;
    sum->bytes += more->bytes;
    sum->missed += more->missed;
    sum->restarts += more->restarts;
    if (!sum->slowdown)
        sum->slowdown = more->slowdown;
    if (!sum->problem)
        sum->problem = g_strdup(more->problem);
}

void kafka_status_clear(KafkaStatus *status)
{
    g_free(status->partitions);
    g_free(status->problem);
    *status = (KafkaStatus){0};
}
