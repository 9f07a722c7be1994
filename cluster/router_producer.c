#include "cluster/router_producer.h"

#include "base/error.h"
#include "cluster/limits.h"
#include "cluster/topic.h"
#include "cluster/topic_fragments.h"
#include "consumer/kafka/background.h"
#include "consumer/kafka/limits.h"

#include <stdatomic.h>

/* One piece of background work: preparing a producer, or running a transaction. It owns all that it
 * uses, because it may be abandoned. */
typedef struct {
    KafkaConnection *connection;
    const char *topic;             /* interned */
    RouterTransaction transaction; /* zero if the job prepares the producer */
    atomic_bool abandoned;
    KafkaError *failure;
    bool producer_broken;
} Job;

struct RouterProducer {
    const RouterConfig *config;
    const char *topic;           /* interned */
    KafkaConnection *connection; /* NULL until the next wait, if it must be replaced */
    bool initialised;            /* the connection can begin transactions */
    int timeout;                 /* the connection's transaction.timeout.ms */
    int throttled_timeout;       /* the least timeout that the quota calls for, or 0 */
    int64_t throttled_until;     /* as kafka_connection_throttled_until, over all connections */
    const char *throttling;      /* the latest sentence from kafka_connection_throttling */
    size_t transaction_bytes;
    ShardBatches spare; /* the emptied buffers of a full transaction, or zero */

    BackgroundCall *call; /* NULL unless `job` is running */
    Job *job;
    int64_t started_at;
};

static void job_free(void *data)
{
    Job *job = data;
    if (job->transaction.offsets) {
        shard_batches_clear(&job->transaction.records);
        rd_kafka_topic_partition_list_destroy(job->transaction.offsets);
        rd_kafka_consumer_group_metadata_destroy(job->transaction.membership);
    }
    g_clear_pointer(&job->failure, rd_kafka_error_destroy);
    kafka_connection_unref(job->connection);
    g_free(job);
}

/* This also aborts any transaction that an earlier producer with the same id left open. */
static void initialise(void *data)
{
    Job *job = data;
    job->failure =
        rd_kafka_init_transactions(kafka_connection_handle(job->connection), CLUSTER_KAFKA_TIMEOUT);
    job->producer_broken = job->failure && !rd_kafka_error_is_retriable(job->failure);
}

static KafkaError *produce_records(const Job *job, rd_kafka_t *handle)
{
    const ShardBatches *records = &job->transaction.records;
    g_auto(Buffer) packed = {0};
    for (size_t shard = 0; shard < records->count; shard++) {
        Slice rest = {records->shards[shard].data, records->shards[shard].length};
        while (rest.length) {
            packed.length = 0;
            record_batch_pack(&rest, SHARD_MESSAGE_BYTES, &packed);
            rd_kafka_resp_err_t code = fragments_produce(handle, job->topic, (int32_t)shard,
                                                         (Slice){packed.data, packed.length});
            if (code)
                return rd_kafka_error_new(code, NULL);
        }
    }
    return NULL;
}

/* A commit or an abort that times out goes on inside librdkafka, and calling it again resumes it.
 */
static KafkaError *call_until_decided(Job *job, KafkaError *(*call)(rd_kafka_t *, int))
{
    for (;;) {
        KafkaError *failure = call(kafka_connection_handle(job->connection), -1);
        if (!failure || !rd_kafka_error_is_retriable(failure) || atomic_load(&job->abandoned))
            return failure;
        rd_kafka_error_destroy(failure);
        g_usleep(KAFKA_TICK * G_TIME_SPAN_MILLISECOND);
    }
}

/* The offsets go first. A router whose partitions have moved is then refused before it has written
 * anything, and the request does not queue behind records that a quota is delaying. */
static void run_transaction(void *data)
{
    Job *job = data;
    rd_kafka_t *handle = kafka_connection_handle(job->connection);
    job->failure = rd_kafka_begin_transaction(handle);
    if (!job->failure)
        job->failure = rd_kafka_send_offsets_to_transaction(handle, job->transaction.offsets,
                                                            job->transaction.membership, -1);
    if (!job->failure)
        job->failure = produce_records(job, handle);
    if (!job->failure)
        job->failure = call_until_decided(job, rd_kafka_commit_transaction);
    if (job->failure) {
        g_autoptr(KafkaError) abort_failure = call_until_decided(job, rd_kafka_abort_transaction);
        job->producer_broken = abort_failure != NULL;
    }
}

RouterProducer *router_producer_new(const RouterConfig *config)
{
    g_autofree char *topic = topic_of_shards(config->name);
    RouterProducer *producer = g_new(RouterProducer, 1);
    *producer = (RouterProducer){.config = config,
                                 .topic = g_intern_string(topic),
                                 .transaction_bytes = ROUTER_FIRST_TRANSACTION_BYTES};
    return producer;
}

static void settle_timeout(rd_kafka_conf_t *conf, void *context)
{
    RouterProducer *producer = context;
    g_autofree char *configured = kafka_properties_get(conf, "transaction.timeout.ms");
    producer->timeout = MAX((int)g_ascii_strtoll(configured, NULL, 0), producer->throttled_timeout);
    g_autofree char *settled = g_strdup_printf("%d", producer->timeout);
    rd_kafka_conf_set(conf, "transaction.timeout.ms", settled, NULL, 0);
}

static KafkaConnection *connect_producer(RouterProducer *producer, GError **error)
{
    static const KafkaProperty defaults[] = {
        {"transaction.timeout.ms", G_STRINGIFY(CLUSTER_SESSION_TIMEOUT)},
        {"compression.type", "lz4"},
        {"retry.backoff.ms", "20"},
        {0},
    };
    g_autofree char *id = g_strconcat(producer->config->name, "-", producer->config->url, NULL);
    const KafkaProperty fixed[] = {
        {"group.id", NULL},
        {"transactional.id", id},
        {"message.max.bytes", "1000000"},
        {"allow.auto.create.topics", "false"},
        {"linger.ms", "0"},
        {0},
    };
    KafkaRole role = {RD_KAFKA_PRODUCER, defaults, fixed, settle_timeout, .adjustment = producer};
    return kafka_connection_new(producer->config->settings, &role, error);
}

static void start_job(RouterProducer *producer, void (*run)(void *), RouterTransaction transaction)
{
    producer->job = g_new(Job, 1);
    *producer->job = (Job){.connection = kafka_connection_ref(producer->connection),
                           .topic = producer->topic,
                           .transaction = transaction};
    producer->started_at = kafka_clock();
    producer->call = background_call_start("transaction", run, producer->job);
}

static bool start_initialising(RouterProducer *producer, GError **error)
{
    if (!producer->connection && !(producer->connection = connect_producer(producer, error)))
        return false;
    start_job(producer, initialise, (RouterTransaction){0});
    return true;
}

static void disconnect(RouterProducer *producer)
{
    producer->initialised = false;
    g_clear_pointer(&producer->connection, kafka_connection_unref);
}

static void abandon_job(RouterProducer *producer)
{
    disconnect(producer);
    atomic_store(&producer->job->abandoned, true);
    producer->job = NULL;
    background_call_abandon(g_steal_pointer(&producer->call), job_free);
}

/* Waits for the job if there is one, and otherwise abandons it. Returns whether it finished. */
static bool end_job(RouterProducer *producer, int timeout)
{
    if (producer->call && !background_call_wait(producer->call, timeout)) {
        abandon_job(producer);
        return false;
    }
    producer->call = NULL;
    g_clear_pointer(&producer->job, job_free);
    return true;
}

void router_producer_free(RouterProducer *producer, bool reachable)
{
    bool in_transaction = producer->call && producer->initialised;
    if (!end_job(producer, KAFKA_FINISH_TIMEOUT) && in_transaction && reachable &&
        start_initialising(producer, NULL))
        end_job(producer, KAFKA_CLOSE_TIMEOUT);
    disconnect(producer);
    shard_batches_clear(&producer->spare);
    g_free(producer);
}

void router_producer_send(RouterProducer *producer, RouterTransaction transaction)
{
    start_job(producer, run_transaction, transaction);
}

ShardBatches router_producer_take_buffers(RouterProducer *producer)
{
    ShardBatches spare = producer->spare;
    producer->spare = (ShardBatches){0};
    return spare.shards ? spare : shard_batches_new(producer->config->shards);
}

size_t router_producer_transaction_bytes(const RouterProducer *producer)
{
    return producer->transaction_bytes;
}

const char *router_producer_slowdown(const RouterProducer *producer)
{
    int64_t now = kafka_clock();
    if (producer->throttling && now <= producer->throttled_until + KAFKA_QUOTA_WINDOW)
        return producer->throttling;
    bool stalled = producer->call && now - producer->started_at > ROUTER_STALLED_TRANSACTION;
    return stalled ? "a transaction on the shards' topic is taking unusually long" : NULL;
}

static void note_throttling(RouterProducer *producer)
{
    rd_kafka_poll(kafka_connection_handle(producer->connection), 0);
    const char *throttling = kafka_connection_throttling(producer->connection);
    if (!throttling)
        return;
    producer->throttling = throttling;
    producer->throttled_until = kafka_connection_throttled_until(producer->connection);
}

/* Sets the size and the timeout of the next transaction from how the last one went. */
static void adapt(RouterProducer *producer, bool failed)
{
    int64_t duration = kafka_clock() - producer->started_at;
    bool throttled = producer->throttled_until >= producer->started_at;
    size_t sent = producer->job->transaction.source_bytes;
    size_t bytes = producer->transaction_bytes;
    if (throttled || duration > ROUTER_SLOW_TRANSACTION)
        bytes /= 2;
    else if (!failed && sent >= bytes && duration < ROUTER_QUICK_TRANSACTION)
        bytes *= 2;
    producer->transaction_bytes =
        CLAMP(bytes, ROUTER_MIN_TRANSACTION_BYTES, ROUTER_MAX_TRANSACTION_BYTES);
    if (!throttled)
        return;
    bool ran_out_of_time = failed && duration > producer->timeout / 2;
    int wanted = ran_out_of_time ? MIN(2 * producer->timeout, ROUTER_MAX_TIMEOUT) : 0;
    producer->throttled_timeout =
        MAX(producer->throttled_timeout, MAX(wanted, ROUTER_THROTTLED_TIMEOUT));
}

/* These failures pass by themselves, so they are logged only if they go on. */
static bool is_transient(const KafkaError *failure)
{
    switch (rd_kafka_error_code(failure)) {
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
        return true;
    default:
        return rd_kafka_error_is_retriable(failure);
    }
}

/* In a backlog, faulting in new buffers for each transaction would cost as much as decoding. */
static void keep_buffers_if_full(RouterProducer *producer)
{
    RouterTransaction *transaction = &producer->job->transaction;
    if (transaction->source_bytes < producer->transaction_bytes || producer->spare.shards)
        return;
    producer->spare = transaction->records;
    transaction->records = (ShardBatches){0};
    shard_batches_empty(&producer->spare);
}

/* Takes the outcome of a job that has finished. */
static bool finish_job(RouterProducer *producer, GError **error)
{
    const KafkaError *failure = producer->job->failure;
    bool succeeded = !failure;
    if (failure)
        g_set_error(error, TIDINGS_ERROR, is_transient(failure) ? ERROR_UNAVAILABLE : ERROR_FAILED,
                    "cannot write to the Kafka topic %s: %s", producer->topic,
                    rd_kafka_error_string(failure));
    keep_buffers_if_full(producer);
    if (producer->initialised)
        adapt(producer, !succeeded);
    producer->initialised |= succeeded;
    if (producer->job->producer_broken || producer->throttled_timeout > producer->timeout)
        disconnect(producer);
    producer->call = NULL;
    g_clear_pointer(&producer->job, job_free);
    return succeeded;
}

/* The broker has long since ended such a transaction, so librdkafka must have lost track of it. */
static bool is_stuck(const RouterProducer *producer)
{
    return kafka_clock() - producer->started_at >
           2 * producer->timeout + ROUTER_STALLED_TRANSACTION;
}

ProducerState router_producer_wait(RouterProducer *producer, int timeout, GError **error)
{
    if (!producer->call && producer->throttled_timeout &&
        kafka_clock() > producer->throttled_until + ROUTER_THROTTLE_MEMORY) {
        producer->throttled_timeout = 0;
        disconnect(producer);
    }
    if (!producer->call && !producer->initialised && !start_initialising(producer, error))
        return PRODUCER_FAILED;
    bool finished = producer->call && background_call_wait(producer->call, timeout);
    note_throttling(producer);
    if (finished && !finish_job(producer, error))
        return PRODUCER_FAILED;
    if (producer->call && is_stuck(producer)) {
        adapt(producer, true);
        abandon_job(producer);
        g_set_error(error, TIDINGS_ERROR, ERROR_FAILED,
                    "cannot write to the Kafka topic %s: no answer", producer->topic);
        return PRODUCER_FAILED;
    }
    return !producer->call && producer->initialised ? PRODUCER_READY : PRODUCER_BUSY;
}
