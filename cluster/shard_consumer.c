#include "cluster/shard_consumer.h"

#include "base/error.h"
#include "cluster/member.h"
#include "cluster/state.h"
#include "cluster/topic.h"
#include "consumer/kafka/cursor.h"
#include "consumer/kafka/limits.h"
#include "window/record_batch.h"

enum {
    /* A message holds many records, so a few of them waiting are already a backlog. */
    LIVE_LAG = 16,
    /* A window that has no room for this long must not keep the node from polling. */
    SUBMIT_PATIENCE = 5000,
};

/* Once something has been read, and then once queries see it. */
typedef struct {
    bool reached;
    WindowTicket ticket;
} Milestone;

typedef struct {
    int64_t submitted; /* the offset after the last that the window has */
    bool misplaced;    /* librdkafka must be sent back there */
    Milestone answers;
    Milestone current;
} Reading;

struct ShardConsumer {
    Cluster *cluster;
    const char *url;
    const char *topics[2];
    Member *member;
    Reading *readings; /* by shard */
    int64_t next_review;
    GError *trouble; /* with Kafka, since the last message */
    GError *failure;
};

static Shard *held(const ShardConsumer *shard_consumer, int32_t number)
{
    return shard_consumer->cluster->places[number].held; /* only this thread changes it */
}

static void note_failure(ShardConsumer *shard_consumer, int32_t number, GError *failure)
{
    if (!shard_consumer->failure && failure->code != ERROR_FENCED)
        g_propagate_prefixed_error(&shard_consumer->failure, failure, "shard %d: ", number);
    else
        g_error_free(failure);
}

/* A shard that another writer snatched as it was opened is tried again at the next review. */
static int64_t open_shard(void *context, int32_t number)
{
    ShardConsumer *shard_consumer = context;
    Reading *reading = &shard_consumer->readings[number];
    *reading = (Reading){.submitted = KAFKA_NO_OFFSET};
    GError *failure = NULL;
    if (!cluster_take(shard_consumer->cluster, (unsigned)number, shard_consumer->url, &failure)) {
        note_failure(shard_consumer, number, failure);
        return KAFKA_NO_OFFSET;
    }
    g_info("took shard %d", number);
    json_auto_t *positions =
        store_visible_positions(window_store(held(shard_consumer, number)->window));
    return reading->submitted =
               kafka_cursor_load(shard_consumer->topics[0], number, positions).next;
}

static void close_shard(void *context, int32_t number)
{
    ShardConsumer *shard_consumer = context;
    Shard *shard = cluster_give_up(shard_consumer->cluster, (unsigned)number);
    GError *failure = NULL;
    if (!shard)
        return;
    g_info("gave up shard %d", number);
    /* If it comes too late and another node has opened the shard, the commit is fenced. */
    if (!shard_close(shard, &failure))
        note_failure(shard_consumer, number, failure);
}

ShardConsumer *shard_consumer_new(Cluster *cluster, const KafkaSettings *settings, const char *name,
                                  const char *url, GError **error)
{
    g_autofree char *topic = topic_of_shards(name);
    ShardConsumer *shard_consumer = g_new(ShardConsumer, 1);
    *shard_consumer =
        (ShardConsumer){.cluster = cluster, .url = url, .topics = {g_intern_string(topic)}};
    MemberConfig config = {settings,
                           shard_consumer->topics[0],
                           shard_consumer->topics,
                           (int32_t)cluster->metadata.shards,
                           open_shard,
                           close_shard,
                           shard_consumer};
    shard_consumer->member = member_join(&config, error);
    if (!shard_consumer->member) {
        g_free(shard_consumer);
        return NULL;
    }
    shard_consumer->readings = g_new0(Reading, cluster->metadata.shards);
    return shard_consumer;
}

bool shard_consumer_free(ShardConsumer *shard_consumer, bool reachable, GError **error)
{
    for (unsigned i = 0; i < shard_consumer->cluster->metadata.shards; i++)
        close_shard(shard_consumer, (int32_t)i);
    member_leave(shard_consumer->member, reachable);
    bool sound = !shard_consumer->failure;
    if (!sound)
        g_propagate_error(error, shard_consumer->failure);
    g_clear_error(&shard_consumer->trouble);
    g_free(shard_consumer->readings);
    g_free(shard_consumer);
    return sound;
}

/* Offers a batch that takes a held shard to the offset `next`. Returns whether it was accepted. */
static bool advance(ShardConsumer *shard_consumer, int32_t number, WindowBatch *batch, int64_t next,
                    int64_t patience)
{
    Shard *shard = held(shard_consumer, number);
    batch->live = atomic_load(&shard->lag) < LIVE_LAG;
    batch->positions = json_object();
    KafkaCursor cursor = kafka_cursor_load(shard_consumer->topics[0], number, NULL);
    cursor.next = next;
    kafka_cursor_save(&cursor, batch->positions);
    if (window_submit(shard->window, batch, patience, NULL, NULL) != WINDOW_ACCEPTED) {
        json_decref(batch->positions);
        return false;
    }
    shard_consumer->readings[number].submitted = next;
    return true;
}

/* A transaction's marker follows the last message. Once retention had deleted it, a position that
 * stayed before it would look like a gap. */
static void pass_markers(ShardConsumer *shard_consumer, const MemberPartition *partition)
{
    const Reading *reading = &shard_consumer->readings[partition->partition];
    if (held(shard_consumer, partition->partition) && !reading->misplaced &&
        !shard_consumer->failure && partition->next > reading->submitted)
        advance(shard_consumer, partition->partition, &(WindowBatch){0}, partition->next, 0);
}

static void submit(ShardConsumer *shard_consumer, const rd_kafka_message_t *message)
{
    int32_t number = message->partition;
    Shard *shard = held(shard_consumer, number);
    Reading *reading = &shard_consumer->readings[number];
    RecordBatch record_batch;
    GError *failure = NULL;
    if (!shard || reading->misplaced)
        return;
    if (!record_batch_open((Slice){message->payload, message->len}, &record_batch, &failure)) {
        g_prefix_error(&failure, "%s/%d at offset %" G_GINT64_FORMAT ": ",
                       shard_consumer->topics[0], number, message->offset);
        note_failure(shard_consumer, number, failure);
        return;
    }
    WindowBatch batch = record_batch_to_window_batch(record_batch);
    if (advance(shard_consumer, number, &batch, message->offset + 1, SUBMIT_PATIENCE))
        return;
    batch.release(batch.data);
    reading->misplaced = true;
}

static bool has_passed(Milestone *milestone, Window *window, bool reached)
{
    if (reached && !milestone->reached) {
        *milestone = (Milestone){true, window_submitted(window)};
        window_wait_visible(window, milestone->ticket, 0, NULL);
    }
    return milestone->reached && window_statistics(window).visible >= milestone->ticket;
}

/* A node that woke late, or a command, may have opened it since. Kafka says that it is ours. */
static void regain_if_lost(ShardConsumer *shard_consumer, int32_t number)
{
    Shard *shard = held(shard_consumer, number);
    g_auto(ShardOwner) newest = {0};
    GError *failure = NULL;
    if (shard && !window_is_healthy(shard->window, &failure))
        note_failure(shard_consumer, number, failure);
    else if (shard && (!shard_owner_read(shard->directory, &newest, NULL) ||
                       newest.epoch <= shard->owner.epoch))
        return;
    shard = cluster_give_up(shard_consumer->cluster, (unsigned)number);
    g_clear_pointer(&shard, shard_abandon);
    if (shard_consumer->failure)
        return;
    open_shard(shard_consumer, number);
    shard_consumer->readings[number].misplaced = true;
}

static void tend(ShardConsumer *shard_consumer, MemberPartition *partition,
                 const KafkaStatus *routing, int64_t extra_lag)
{
    Shard *shard = held(shard_consumer, partition->partition);
    Reading *reading = &shard_consumer->readings[partition->partition];
    if (!shard)
        return;
    if (reading->misplaced)
        reading->misplaced = !member_rewind(shard_consumer->member, partition, reading->submitted);
    int64_t lag = partition->next < 0 ? 0 : partition->end - partition->next;
    bool arrived = partition->arrived && !reading->misplaced;
    atomic_store(&shard->lag, lag + extra_lag);
    if (has_passed(&reading->answers, shard->window, arrived))
        atomic_store(&shard->answers, true);
    if (has_passed(&reading->current, shard->window, arrived && routing->caught_up && lag <= 1))
        atomic_store(&shard->current, true);
}

static void review(ShardConsumer *shard_consumer, KafkaStatus *status)
{
    bool thorough = kafka_clock() >= shard_consumer->next_review;
    if (thorough)
        shard_consumer->next_review = kafka_clock() + KAFKA_RETRY_EVERY;
    /* The first shard also stands for what waits for the router. */
    int64_t unrouted = status->lag;
    member_measure(shard_consumer->member, status);
    for (guint i = 0; i < shard_consumer->member->partitions->len; i++) {
        MemberPartition *partition =
            &g_array_index(shard_consumer->member->partitions, MemberPartition, i);
        if (thorough)
            regain_if_lost(shard_consumer, partition->partition);
        pass_markers(shard_consumer, partition);
        tend(shard_consumer, partition, status, i == 0 ? unrouted : 0);
    }
}

bool shard_consumer_step(ShardConsumer *shard_consumer, KafkaStatus *status)
{
    for (int64_t end = kafka_clock() + KAFKA_TICK;
         kafka_clock() < end && !shard_consumer->failure;) {
        g_autoptr(GError) trouble = NULL;
        rd_kafka_message_t *message =
            member_poll(shard_consumer->member, (int)MAX(end - kafka_clock(), 0), &trouble);
        if (message || trouble)
            g_clear_error(&shard_consumer->trouble);
        if (message)
            submit(shard_consumer, message);
        for (unsigned i = 0; trouble && i < shard_consumer->cluster->metadata.shards; i++)
            shard_consumer->readings[i].misplaced = true;
        if (trouble)
            shard_consumer->trouble = g_steal_pointer(&trouble);
        g_clear_pointer(&message, rd_kafka_message_destroy);
    }
    review(shard_consumer, status);
    if (shard_consumer->trouble && !status->problem)
        status->problem = g_strdup(shard_consumer->trouble->message);
    return !shard_consumer->failure;
}
