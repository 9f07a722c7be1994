#include "cluster/offsets.h"

#include "cluster/limits.h"
#include "index/store/guard.h"
#include "index/time/calendar.h"

typedef struct {
    KafkaConnection *producer;
    KafkaPartitionList *offsets;
    rd_kafka_consumer_group_metadata_t *membership;
    pthread_t thread;
} Sending;

static void *call(void *context)
{
    Sending *sending = context;
    rd_kafka_error_t *refusal = rd_kafka_send_offsets_to_transaction(
        kafka_connection_handle(sending->producer), sending->offsets, sending->membership,
        CLUSTER_KAFKA_TIMEOUT);
    rd_kafka_topic_partition_list_destroy(sending->offsets);
    rd_kafka_consumer_group_metadata_destroy(sending->membership);
    return refusal;
}

static void *outlast(void *context)
{
    g_autofree Sending *sending = context;
    void *refusal = NULL;
    pthread_join(sending->thread, &refusal);
    g_clear_pointer(&refusal, rd_kafka_error_destroy);
    kafka_connection_free(sending->producer);
    return NULL;
}

rd_kafka_error_t *offsets_send(KafkaConnection **producer, KafkaPartitionList *offsets,
                               rd_kafka_consumer_group_metadata_t *membership)
{
    Sending *sending = g_new(Sending, 1);
    *sending = (Sending){.producer = *producer, .offsets = offsets, .membership = membership};
    sending->thread = thread_start("offsets", call, sending);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CLUSTER_KAFKA_TIMEOUT / SECOND_MS + 1;
    void *refusal = NULL;
    if (pthread_timedjoin_np(sending->thread, &refusal, &deadline) == 0) {
        g_free(sending);
        return refusal;
    }
    *producer = NULL;
    pthread_detach(thread_start("outlast", outlast, sending));
    return rd_kafka_error_new(RD_KAFKA_RESP_ERR__TIMED_OUT, "no answer");
}
