#include "cluster/bounded.h"

#include "base/threads.h"
#include "cluster/limits.h"
#include "index/time/calendar.h"

typedef struct {
    void (*function)(void *context);
    GDestroyNotify if_late; /* follows a function that was left behind; may be NULL */
    void *context;
    pthread_t thread;
} Call;

static void *make_call(void *data)
{
    Call *call = data;
    call->function(call->context);
    return NULL;
}

static void *outlast(void *data)
{
    g_autofree Call *call = data;
    pthread_join(call->thread, NULL);
    if (call->if_late)
        call->if_late(call->context);
    return NULL;
}

static bool ends_within(int timeout, Call wanted)
{
    g_autofree Call *call = g_memdup2(&wanted, sizeof wanted);
    call->thread = thread_start("bounded", make_call, call);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += timeout / SECOND_MS;
    if (pthread_timedjoin_np(call->thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread_start("outlast", outlast, g_steal_pointer(&call)));
    return false;
}

void bounded_release(GDestroyNotify release, void *object)
{
    ends_within(CLUSTER_GOODBYE_PATIENCE, (Call){.function = release, .context = object});
}

typedef struct {
    KafkaConnection *producer;
    KafkaPartitionList *offsets;
    rd_kafka_consumer_group_metadata_t *membership;
    rd_kafka_error_t *refusal;
} Sending;

static void send_offsets(void *context)
{
    Sending *sending = context;
    sending->refusal = rd_kafka_send_offsets_to_transaction(
        kafka_connection_handle(sending->producer), sending->offsets, sending->membership,
        CLUSTER_KAFKA_TIMEOUT);
    rd_kafka_topic_partition_list_destroy(sending->offsets);
    rd_kafka_consumer_group_metadata_destroy(sending->membership);
}

static void discard_sending(void *context)
{
    g_autofree Sending *sending = context;
    g_clear_pointer(&sending->refusal, rd_kafka_error_destroy);
    kafka_connection_free(sending->producer);
}

rd_kafka_error_t *bounded_send_offsets(KafkaConnection **producer, KafkaPartitionList *offsets,
                                       rd_kafka_consumer_group_metadata_t *membership)
{
    Sending *sending = g_new(Sending, 1);
    *sending = (Sending){*producer, offsets, membership, NULL};
    Call call = {.function = send_offsets, .if_late = discard_sending, .context = sending};
    if (!ends_within(CLUSTER_KAFKA_TIMEOUT, call)) {
        *producer = NULL;
        return rd_kafka_error_new(RD_KAFKA_RESP_ERR__TIMED_OUT, "no answer");
    }
    rd_kafka_error_t *refusal = sending->refusal;
    g_free(sending);
    return refusal;
}
