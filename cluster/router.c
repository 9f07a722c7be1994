#include "cluster/router.h"

#include "cluster/limits.h"
#include "cluster/member.h"
#include "cluster/router_offsets.h"
#include "cluster/router_producer.h"
#include "consumer/kafka/batch.h"
#include "consumer/kafka/limits.h"

struct Router {
    RouterConfig config;
    KafkaTracker *tracker;
    RouterProducer *producer;
    Member *member; /* NULL until the producer has first been ready */

    KafkaPartitionList *assignment; /* NULL during a rebalance */
    GBytes *membership;             /* the group's generation when that was assigned, serialised */
    bool tracking;                  /* the tracker has the assignment's partitions */

    ShardBatches records; /* those gathered for the next transaction */
    size_t source_bytes;  /* the size of the messages that they came from */
    bool sent;            /* the producer has a transaction whose outcome is not yet known */

    GError *error; /* the latest failure, until the router is working again */
    int64_t retry_at;
};

Router *router_new(const RouterConfig *config, GError **error)
{
    KafkaTrackerConfig tracking = {config->settings, config->name, config->topics,
                                   config->topic_count, .internal = false};
    KafkaTracker *tracker = kafka_tracker_new(&tracking, error);
    if (!tracker)
        return NULL;
    Router *router = g_new(Router, 1);
    *router = (Router){
        .config = *config, .tracker = tracker, .records = shard_batches_new(config->shards)};
    router->producer = router_producer_new(&router->config);
    return router;
}

void router_free(Router *router)
{
    bool reachable = kafka_tracker_state(router->tracker).reachable;
    router_producer_free(router->producer, reachable);
    if (router->member)
        member_leave(router->member, reachable);
    kafka_tracker_free(router->tracker);
    g_clear_pointer(&router->assignment, rd_kafka_topic_partition_list_destroy);
    g_clear_pointer(&router->membership, g_bytes_unref);
    shard_batches_clear(&router->records);
    g_clear_error(&router->error);
    g_free(router);
}

/* Drops all that was read since the last commit. Whoever has the partitions next reads it again. */
static void stop_tracking(Router *router)
{
    const GPtrArray *partitions = kafka_tracker_partitions(router->tracker);
    while (partitions->len)
        kafka_tracker_remove(router->tracker, partitions->pdata[0]);
    router->tracking = false;
    shard_batches_empty(&router->records);
    router->source_bytes = 0;
}

static bool start_tracking(Router *router, GError **error)
{
    g_autoptr(KafkaPartitionList) offsets = rd_kafka_topic_partition_list_copy(router->assignment);
    if (!router_offsets_fetch(member_connection(router->member), offsets, error))
        return false;
    json_auto_t *copy = router_offsets_load_copy(router->config.directory, router->config.name);
    for (int i = 0; i < offsets->cnt; i++) {
        KafkaCursor cursor = router_offsets_cursor(&offsets->elems[i]);
        bool forgotten = cursor.next == KAFKA_NO_OFFSET;
        if (forgotten)
            cursor = kafka_cursor_load(cursor.topic, cursor.partition, copy);
        kafka_tracker_add(router->tracker, cursor)->reread = forgotten;
    }
    router->tracking = true;
    return true;
}

static void on_revoked(void *context, G_GNUC_UNUSED const KafkaPartitionList *partitions)
{
    Router *router = context;
    stop_tracking(router);
    g_clear_pointer(&router->assignment, rd_kafka_topic_partition_list_destroy);
    g_clear_pointer(&router->membership, g_bytes_unref);
}

/* The membership is taken now and not at each commit. After a freeze, librdkafka may already have
 * reset it to one that brokers do not check. */
static void on_assigned(void *context, const KafkaPartitionList *partitions)
{
    Router *router = context;
    on_revoked(router, NULL);
    router->assignment = rd_kafka_topic_partition_list_copy(partitions);
    rd_kafka_t *handle = kafka_connection_handle(member_connection(router->member));
    rd_kafka_consumer_group_metadata_t *membership = rd_kafka_consumer_group_metadata(handle);
    void *bytes = NULL;
    size_t size = 0;
    rd_kafka_consumer_group_metadata_write(membership, &bytes, &size);
    router->membership = g_bytes_new_take(bytes, size);
    rd_kafka_consumer_group_metadata_destroy(membership);
}

static bool join_group(Router *router, GError **error)
{
    MemberConfig config = {
        .settings = router->config.settings,
        .group = router->config.name,
        .topics = kafka_tracker_topics(router->tracker),
        .assigned = on_assigned,
        .revoked = on_revoked,
        .context = router,
    };
    router->member = member_join(&config, error);
    return router->member != NULL;
}

/* Polls and decodes one batch of up to `room` bytes, waiting for messages until `deadline`. Returns
 * whether the batch filled up. */
static bool gather_batch(Router *router, size_t room, int64_t deadline)
{
    g_autoptr(KafkaBatch) batch = kafka_batch_new();
    for (int wait = 0; kafka_batch_bytes(batch) < room;) {
        KafkaPartition *partition = NULL;
        rd_kafka_message_t *message = kafka_tracker_poll(router->tracker, wait, &partition);
        wait = message ? 0 : kafka_until(deadline);
        if (message)
            kafka_batch_add(batch, partition, message);
        else if (!wait)
            break;
        g_clear_pointer(&message, rd_kafka_message_destroy);
    }
    RecordOutput output = shard_batches_output(&router->records);
    kafka_batch_decode(batch, &output);
    router->source_bytes += kafka_batch_bytes(batch);
    return kafka_batch_bytes(batch) >= room;
}

/* Gathers records for up to ROUTER_LINGER. Returns whether there are enough for a transaction. */
static bool gather(Router *router)
{
    size_t limit = router_producer_transaction_bytes(router->producer);
    int64_t deadline = kafka_clock() + ROUTER_LINGER;
    while (router->source_bytes < limit) {
        if (!gather_batch(router, MIN(limit - router->source_bytes, KAFKA_BATCH_BYTES), deadline))
            return false;
    }
    return true;
}

/* A cursor that has moved without a message is committed too. Otherwise the next reader might start
 * elsewhere, or lack the anchor. */
static void send_gathered(Router *router)
{
    RouterTransaction transaction = {router->records, router->source_bytes,
                                     rd_kafka_topic_partition_list_new(0), NULL};
    rd_kafka_consumer_group_metadata_read(&transaction.membership,
                                          g_bytes_get_data(router->membership, NULL),
                                          g_bytes_get_size(router->membership));
    const GPtrArray *partitions = kafka_tracker_partitions(router->tracker);
    for (size_t i = 0; i < partitions->len; i++) {
        KafkaPartition *partition = partitions->pdata[i];
        if (partition->moved)
            router_offsets_add(transaction.offsets, &partition->cursor);
        partition->moved = false;
    }
    router->records = router_producer_take_buffers(router->producer);
    router->source_bytes = 0;
    router->sent = true;
    router_producer_send(router->producer, transaction);
}

/* Rebalances are handled only here, between transactions, so that they do not make one fail. The
 * group's offsets are read only here too, when none of this router's is still undecided. */
static bool use_ready_producer(Router *router, GError **error)
{
    bool committed = router->sent;
    router->sent = false;
    if (!router->member && !join_group(router, error))
        return false;
    member_poll(router->member);
    if (router->assignment && !router->tracking && !start_tracking(router, error))
        return false;
    bool moved = kafka_tracker_has_moved(router->tracker);
    if (committed || (!moved && kafka_tracker_state(router->tracker).reached_goal))
        g_clear_error(&router->error);
    if (moved)
        send_gathered(router);
    return true;
}

void router_step(Router *router, const Format1Keys *format1_keys)
{
    router->records.format1_keys = format1_keys;
    kafka_tracker_probe(router->tracker, false);
    bool full = gather(router);
    if (kafka_until(router->retry_at))
        return;
    GError *error = NULL;
    ProducerState state = router_producer_wait(router->producer, full ? KAFKA_TICK : 0, &error);
    if (state == PRODUCER_BUSY || (state == PRODUCER_READY && use_ready_producer(router, &error)))
        return;
    stop_tracking(router);
    router->sent = false;
    router->retry_at = kafka_clock() + KAFKA_RETRY_INTERVAL;
    g_clear_error(&router->error);
    router->error = error;
}

const GError *router_error(const Router *router)
{
    const GError *error = kafka_tracker_state(router->tracker).error;
    if (!error && router->member)
        error = member_error(router->member);
    return error ? error : router->error;
}

void router_measure(Router *router, KafkaStatus *status)
{
    status->slowdown = router_producer_slowdown(router->producer);
    kafka_tracker_measure(router->tracker, status);
}
