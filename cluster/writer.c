/* The Writer of consumer/source.h for a cluster.
 *
 *     source --> queue --> decoder threads --> `filling` --> delivery thread --> the shards' owners
 *
 * Decoders finish in any order, but their records join `filling` in the order of submission. The
 * delivery thread swaps it for an empty one, so the next delivery fills while one is on its way,
 * and memory is bounded by two deliveries and a short queue. A delivery begins only once the one
 * before is durable on every shard. That keeps the versions of a story in order, and positions.h
 * relies on it. After a delivery has failed, nothing more is delivered. */
#include "cluster/format1.h"
#include "cluster/positions.h"
#include "cluster/shard_requests.h"
#include "cluster/state.h"
#include "window/limits.h"

enum {
    /* A delivery of this size gives each shard enough for good segments. */
    LARGEST_DELIVERY_BYTES = 64 << 20,
    /* One batch for each decoder to work on, and one to go on with. */
    QUEUED_PER_DECODER = 2,
};

typedef struct {
    SourceBatch batch;
    ShardBatches records;
    bool decoded;
} DecodeJob;

typedef struct {
    ShardBatches records;
    json_t *positions; /* that the source has reached with these records */
    uint64_t batches;  /* how many of the source's batches it holds */
    bool live;         /* whether any of those batches is live */
} Delivery;

typedef struct {
    Writer writer;
    Cluster *cluster;
    Format1Keys *format1_keys; /* NULL until the first batch */
    size_t delivery_bytes;
    unsigned decoder_limit;
    GArray *threads; /* of pthread_t: the delivery thread, and the decoders started so far */
    json_t *agreed;  /* what all shards hold; the delivery thread's once a batch is submitted */

    pthread_mutex_t lock; /* guards the queues, `filling`, the counters, `failure` and `stopping` */
    pthread_cond_t changed;
    GQueue jobs;    /* of DecodeJob, in order: those that have not yet joined `filling` */
    GQueue untaken; /* those of them that no decoder has taken */
    Delivery filling;
    uint64_t submitted; /* batches */
    uint64_t flushed;   /* how many of them must not be held back */
    uint64_t durable;
    WindowCounts counts;
    GError *failure;
    bool stopping;
} ClusterWriter;

static void decode_job_free(void *data)
{
    DecodeJob *job = data;
    source_batch_clear(&job->batch);
    shard_batches_clear(&job->records);
    g_free(job);
}

static Delivery delivery_new(const Cluster *cluster)
{
    return (Delivery){shard_batches_new(cluster->metadata.shards), .positions = json_object()};
}

static void delivery_empty(Delivery *delivery)
{
    shard_batches_empty(&delivery->records);
    json_object_clear(delivery->positions);
    delivery->batches = 0;
    delivery->live = false;
}

static void delivery_clear(Delivery *delivery)
{
    shard_batches_clear(&delivery->records);
    json_decref(delivery->positions);
}

/* The caller holds the lock. Moves the decoded jobs at the head of the queue into `filling`. */
static void collect_decoded(ClusterWriter *self)
{
    for (DecodeJob *job; (job = g_queue_peek_head(&self->jobs)) && job->decoded;) {
        shard_batches_append(&self->filling.records, &job->records);
        if (job->batch.positions)
            json_object_update(self->filling.positions, job->batch.positions);
        self->filling.batches++;
        self->filling.live |= job->batch.live;
        decode_job_free(g_queue_pop_head(&self->jobs));
    }
}

static void decode_job(DecodeJob *job)
{
    RecordOutput output = shard_batches_output(&job->records);
    if (job->batch.decode)
        job->batch.decode(job->batch.data, &output);
    if (job->batch.release)
        job->batch.release(job->batch.data);
    job->batch.release = NULL;
}

static void *run_decoder(void *data)
{
    ClusterWriter *self = data;
    LOCK_GUARD(&self->lock);
    while (!self->stopping) {
        DecodeJob *job = g_queue_pop_head(&self->untaken);
        if (!job) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        pthread_mutex_unlock(&self->lock);
        decode_job(job);
        pthread_mutex_lock(&self->lock);
        job->decoded = true;
        collect_decoded(self);
        pthread_cond_broadcast(&self->changed);
    }
    return NULL;
}

static bool is_full(const ClusterWriter *self)
{
    return self->filling.records.bytes >= self->delivery_bytes;
}

/* The caller holds the lock, and no delivery is on its way. */
static bool is_delivery_due(const ClusterWriter *self)
{
    bool completes_flush =
        self->flushed > self->durable && self->flushed <= self->durable + self->filling.batches;
    return is_full(self) || self->filling.live || completes_flush;
}

static bool deliver(ClusterWriter *self, const Delivery *delivery, WindowCounts *counts,
                    GError **error)
{
    json_auto_t *histories = positions_to_histories(delivery->positions, self->agreed);
    if (!shards_deliver(self->cluster, &delivery->records, histories, counts, error))
        return false;
    positions_apply(self->agreed, delivery->positions);
    return true;
}

static void *run_deliveries(void *data)
{
    ClusterWriter *self = data;
    Delivery spare = delivery_new(self->cluster);
    LOCK_GUARD(&self->lock);
    while (!self->stopping && !self->failure) {
        if (!is_delivery_due(self)) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        Delivery delivery = self->filling;
        self->filling = spare;
        broadcast_and_unlock(&self->changed, &self->lock);
        WindowCounts counts = {0};
        GError *failure = NULL;
        bool delivered = deliver(self, &delivery, &counts, &failure);
        pthread_mutex_lock(&self->lock);
        window_counts_add(&self->counts, &counts);
        self->durable += delivered ? delivery.batches : 0;
        self->failure = failure;
        pthread_cond_broadcast(&self->changed);
        delivery_empty(&delivery);
        spare = delivery;
    }
    delivery_clear(&spare);
    return NULL;
}

static void start_thread(ClusterWriter *self, const char *name, ThreadFunction run)
{
    pthread_t thread = thread_start(name, run, self);
    g_array_append_val(self->threads, thread);
}

/* The caller holds the lock. */
static bool check_no_failure(const ClusterWriter *self, GError **error)
{
    if (self->failure)
        g_propagate_error(error, g_error_copy(self->failure));
    return !self->failure;
}

static json_t *read_positions(Writer *writer, GError **error)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    json_auto_t *shards = shards_read_positions(self->cluster, error);
    if (!shards)
        return NULL;
    json_decref(self->agreed);
    self->agreed = positions_agreed(shards);
    return json_deep_copy(self->agreed);
}

static bool has_room(const ClusterWriter *self)
{
    return !is_full(self) && self->jobs.length < QUEUED_PER_DECODER * self->decoder_limit;
}

static WindowAnswer submit(Writer *writer, const SourceBatch *batch, int64_t timeout,
                           GError **error)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    if (!self->format1_keys &&
        !(self->format1_keys = cluster_await_format1_keys(self->cluster, error)))
        return WINDOW_FAILED;
    int64_t deadline = window_deadline_after(timeout);
    LOCK_GUARD(&self->lock);
    while (!self->failure && !has_room(self)) {
        if (!condition_wait_until(&self->changed, &self->lock, deadline))
            return WINDOW_BUSY;
    }
    if (!check_no_failure(self, error))
        return WINDOW_FAILED;
    DecodeJob *job = g_new(DecodeJob, 1);
    *job = (DecodeJob){*batch, .records = shard_batches_new(self->cluster->metadata.shards)};
    job->records.format1_keys = self->format1_keys;
    g_queue_push_tail(&self->jobs, job);
    g_queue_push_tail(&self->untaken, job);
    self->submitted++;
    if (batch->live)
        self->flushed = self->submitted;
    /* Decoders start as they are needed, since a single message needs only one. */
    if (self->threads->len - 1 < MIN(self->jobs.length, self->decoder_limit))
        start_thread(self, "decoder", run_decoder);
    pthread_cond_broadcast(&self->changed);
    return WINDOW_ACCEPTED;
}

static WindowAnswer flush(Writer *writer, G_GNUC_UNUSED int64_t timeout, GError **error)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    LOCK_GUARD(&self->lock);
    self->flushed = self->submitted;
    pthread_cond_broadcast(&self->changed);
    return check_no_failure(self, error) ? WINDOW_ACCEPTED : WINDOW_FAILED;
}

static bool wait_durable(Writer *writer, GError **error)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    LOCK_GUARD(&self->lock);
    while (!self->failure && self->durable < self->flushed)
        pthread_cond_wait(&self->changed, &self->lock);
    return check_no_failure(self, error);
}

static WindowCounts read_counts(Writer *writer)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    LOCK_GUARD(&self->lock);
    return self->counts;
}

static void destroy(Writer *writer)
{
    ClusterWriter *self = (ClusterWriter *)writer;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    broadcast_and_unlock(&self->changed, &self->lock);
    for (guint i = 0; i < self->threads->len; i++)
        pthread_join(g_array_index(self->threads, pthread_t, i), NULL);
    g_array_unref(self->threads);
    g_queue_clear(&self->untaken);
    g_queue_clear_full(&self->jobs, decode_job_free);
    delivery_clear(&self->filling);
    g_clear_pointer(&self->format1_keys, format1_keys_unref);
    json_decref(self->agreed);
    g_clear_error(&self->failure);
    g_free(self);
}

Writer *cluster_writer_new(Cluster *cluster)
{
    static const WriterMethods methods = {
        .positions = read_positions,
        .submit = submit,
        .flush = flush,
        .wait_durable = wait_durable,
        .counts = read_counts,
        .free = destroy,
    };
    WindowConfig config = window_config_with_defaults(cluster->windows);
    ClusterWriter *self = g_new(ClusterWriter, 1);
    *self = (ClusterWriter){
        .writer = {&methods},
        .cluster = cluster,
        .delivery_bytes = MIN(config.memory / SHARE_ROUND, LARGEST_DELIVERY_BYTES),
        .decoder_limit = config.threads,
        .threads = g_array_new(false, false, sizeof(pthread_t)),
        .agreed = json_object(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .filling = delivery_new(cluster),
    };
    start_thread(self, "delivery", run_deliveries);
    return &self->writer;
}
