#include "consumer/kafka/status.h"

void kafka_status_copy(KafkaStatus *copy, const KafkaStatus *status)
{
    *copy = *status;
    copy->partitions =
        g_memdup2(status->partitions, status->partition_count * sizeof *status->partitions);
    copy->problem = g_strdup(status->problem);
}

void kafka_status_clear(KafkaStatus *status)
{
    g_free(status->partitions);
    g_free(status->problem);
    *status = (KafkaStatus){0};
}
