#include "cluster/router.h"

#include "base/error.h"
#include "cluster/bounded.h"
#include "cluster/limits.h"
#include "cluster/member.h"
#include "cluster/shard_batches.h"
#include "cluster/topic.h"
#include "consumer/kafka/batch.h"
#include "consumer/kafka/limits.h"

struct Router {
    RouterConfig config;
    const char **sources;
    char *topic;
    KafkaConnection *producer;
    Member *member;
    bool caught_up;
    KafkaStatus totals;

    /* What has been read since the last commit, and as which member of the group. */
    ShardBatches shard_batches;
    rd_kafka_consumer_group_metadata_t *membership;
    uint64_t rebalances;
};

Router *router_new(const RouterConfig *config)
{
    Router *router = g_new0(Router, 1);
    router->config = *config;
    router->sources = g_new0(const char *, config->topic_count + 1);
    for (size_t i = 0; i < config->topic_count; i++)
        router->sources[i] = g_intern_string(config->topics[i].name);
    router->topic = topic_of_shards(config->name);
    router->shard_batches = shard_batches_new(config->shards);
    return router;
}

static void forget_gathered(Router *router)
{
    shard_batches_empty(&router->shard_batches);
    g_clear_pointer(&router->membership, rd_kafka_consumer_group_metadata_destroy);
}

static void release_producer(void *producer)
{
    rd_kafka_purge(kafka_connection_handle(producer),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    kafka_connection_free(producer);
}

static void disconnect(Router *router, bool reachable)
{
    forget_gathered(router);
    if (router->member) {
        router->totals.missed += router->member->missed;
        member_leave(g_steal_pointer(&router->member), reachable);
    }
    if (router->producer)
        bounded_release(release_producer, g_steal_pointer(&router->producer));
}

void router_free(Router *router, bool reachable)
{
    disconnect(router, reachable);
    shard_batches_clear(&router->shard_batches);
    g_free(router->sources);
    g_free(router->topic);
    g_free(router);
}

/* Takes `refusal`. */
static bool succeeded(const Router *router, rd_kafka_error_t *refusal, GError **error)
{
    if (!refusal)
        return true;
    bool passes = rd_kafka_error_is_retriable(refusal) ||
                  rd_kafka_error_code(refusal) == RD_KAFKA_RESP_ERR__TIMED_OUT;
    g_set_error(error, TIDINGS_ERROR, passes ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "cannot write to the Kafka topic %s: %s", router->topic,
                rd_kafka_error_string(refusal));
    rd_kafka_error_destroy(refusal);
    return false;
}

static KafkaConnection *connect_producer(const RouterConfig *config, GError **error)
{
    g_autofree char *id = g_strconcat(config->name, "-", config->url, NULL);
    const KafkaProperty defaults[] = {
        {"transaction.timeout.ms", G_STRINGIFY(KAFKA_SESSION)},
        {"compression.type", "lz4"},
        {"retry.backoff.ms", "20"},
        {0},
    };
    const KafkaProperty fixed[] = {
        {"group.id", NULL},
        {"transactional.id", id},
        {"message.max.bytes", G_STRINGIFY(ROUTER_LARGEST_MESSAGE)},
        {"allow.auto.create.topics", "false"},
        {"linger.ms", "0"},
        {0},
    };
    KafkaRole role = {.type = RD_KAFKA_PRODUCER, .defaults = defaults, .fixed = fixed};
    return kafka_connection_new(config->settings, &role, error);
}

static bool connect_both(Router *router, GError **error)
{
    const RouterConfig *config = &router->config;
    if (!router->producer && !(router->producer = connect_producer(config, error)))
        return false;
    rd_kafka_t *handle = kafka_connection_handle(router->producer);
    if (!succeeded(router, rd_kafka_init_transactions(handle, CLUSTER_KAFKA_TIMEOUT), error))
        return false;
    MemberConfig member = {
        .settings = config->settings, .group = config->name, .topics = router->sources};
    router->member = member_join(&member, error);
    return router->member != NULL;
}

static void take(Router *router, KafkaBatch *batch, const rd_kafka_message_t *message)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    for (size_t i = 0; i < router->config.topic_count; i++) {
        if (g_str_equal(router->sources[i], topic))
            kafka_batch_add(batch, router->config.topics[i].input_format, router->sources[i],
                            message);
    }
    router->totals.messages++;
    router->totals.bytes += message->len;
}

static bool is_interrupted(const Router *router, const GError *error)
{
    return error || router->member->rebalances != router->rebalances;
}

/* Reads one batch, waiting until `deadline` at most. Returns whether more may follow at once. */
static bool read_batch(Router *router, int64_t deadline, GError **error)
{
    KafkaBatch *batch = kafka_batch_new();
    for (int wait = 0; !kafka_batch_is_full(batch) && !is_interrupted(router, *error);) {
        uint64_t moves = router->member->moves;
        rd_kafka_message_t *message = member_poll(router->member, wait, error);
        /* A move with no message is committed too, or the next reader might start elsewhere. */
        if (!router->membership && (message || router->member->moves != moves))
            router->membership = rd_kafka_consumer_group_metadata(router->member->handle);
        wait = message ? 0 : (int)(deadline - kafka_clock());
        if (message)
            take(router, batch, message);
        else if (wait <= 0)
            break;
        g_clear_pointer(&message, rd_kafka_message_destroy);
    }
    bool full = kafka_batch_is_full(batch);
    RecordOutput output = shard_batches_output(&router->shard_batches);
    kafka_batch_decode(batch, &output);
    kafka_batch_free(batch);
    return full && !is_interrupted(router, *error);
}

static KafkaPartitionList *offsets_read(const Member *member)
{
    KafkaPartitionList *offsets = rd_kafka_topic_partition_list_new(0);
    for (guint i = 0; i < member->partitions->len; i++) {
        const MemberPartition *each = &g_array_index(member->partitions, MemberPartition, i);
        if (each->goal >= 0)
            rd_kafka_topic_partition_list_add(offsets, each->topic, each->partition)->offset =
                each->next;
    }
    return offsets;
}

static bool produce(Router *router, rd_kafka_t *handle, GError **error)
{
    for (size_t shard = 0; shard < router->shard_batches.count; shard++) {
        const Buffer *record_batch = &router->shard_batches.shards[shard];
        g_auto(Buffer) part = {0};
        for (Slice rest = {record_batch->data, record_batch->length}; rest.length;) {
            part.length = 0;
            record_batch_pack(&rest, ROUTER_MESSAGE_BYTES, &part);
            rd_kafka_resp_err_t code = rd_kafka_producev(
                handle, RD_KAFKA_V_TOPIC(router->topic), RD_KAFKA_V_PARTITION((int32_t)shard),
                RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                RD_KAFKA_V_VALUE((void *)part.data, part.length), RD_KAFKA_V_END);
            if (code)
                return succeeded(router, rd_kafka_error_new(code, NULL), error);
        }
    }
    return true;
}

static bool commit(Router *router, GError **error)
{
    rd_kafka_t *handle = kafka_connection_handle(router->producer);
    return succeeded(router, rd_kafka_begin_transaction(handle), error) &&
           produce(router, handle, error) &&
           succeeded(router,
                     bounded_send_offsets(&router->producer, offsets_read(router->member),
                                          g_steal_pointer(&router->membership)),
                     error) &&
           succeeded(router, rd_kafka_commit_transaction(handle, CLUSTER_KAFKA_TIMEOUT), error);
}

static bool has_arrived(const Member *member)
{
    bool arrived = member->joined;
    for (guint i = 0; i < member->partitions->len; i++)
        arrived &= g_array_index(member->partitions, MemberPartition, i).arrived;
    return arrived;
}

static bool pass_on(Router *router, GError **error)
{
    router->rebalances = router->member->rebalances;
    int64_t deadline = kafka_clock() + ROUTER_LINGER;
    while (read_batch(router, deadline, error) &&
           router->shard_batches.bytes < ROUTER_TRANSACTION_BYTES)
        continue;
    /* After a rebalance, whoever has the partitions reads these messages again. */
    bool kept = router->member->rebalances == router->rebalances;
    bool passed = !*error && (!kept || !router->membership || commit(router, error));
    router->caught_up |= passed && kept && has_arrived(router->member);
    forget_gathered(router);
    if (passed)
        rd_kafka_poll(kafka_connection_handle(router->producer), 0);
    return passed;
}

bool router_step(Router *router, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if ((router->member || connect_both(router, &cause)) && pass_on(router, &cause))
        return true;
    if (router->member || cause->code != ERROR_UNAVAILABLE)
        disconnect(router, cause->code != ERROR_UNAVAILABLE);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

void router_measure(Router *router, KafkaStatus *status)
{
    *status = router->totals;
    status->caught_up = router->caught_up;
    if (router->member)
        member_measure(router->member, status);
}
