#include "cluster/shard_consumer.h"

#include "cluster/member.h"
#include "cluster/state.h"
#include "cluster/topic.h"
#include "consumer/kafka/cursor.h"
#include "consumer/kafka/limits.h"
#include "base/error.h"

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

struct Keeper {
    Cluster *cluster;
    const char *url;
    const char *topics[2];
    Member *member;
    Reading *readings; /* by shard */
    int64_t next_review;
    GError *trouble; /* with Kafka, since the last message */
    GError *failure;
};

static Shard *held(const Keeper *keeper, int32_t number)
{
    return keeper->cluster->places[number].held; /* only this thread changes it */
}

static void note_failure(Keeper *keeper, int32_t number, GError *failure)
{
    if (!keeper->failure && failure->code != ERROR_FENCED)
        g_propagate_prefixed_error(&keeper->failure, failure, "shard %d: ", number);
    else
        g_error_free(failure);
}

/* A shard that another writer snatched as it was opened is tried again at the next review. */
static int64_t open_shard(void *context, int32_t number)
{
    Keeper *keeper = context;
    Reading *reading = &keeper->readings[number];
    *reading = (Reading){.submitted = KAFKA_NO_OFFSET};
    GError *failure = NULL;
    if (!cluster_take(keeper->cluster, (unsigned)number, keeper->url, &failure)) {
        note_failure(keeper, number, failure);
        return KAFKA_NO_OFFSET;
    }
    g_info("took shard %d", number);
    json_auto_t *positions = store_visible_positions(window_store(held(keeper, number)->window));
    return reading->submitted = kafka_cursor_load(keeper->topics[0], number, positions).next;
}

static void close_shard(void *context, int32_t number)
{
    Keeper *keeper = context;
    Shard *shard = cluster_give_up(keeper->cluster, (unsigned)number);
    GError *failure = NULL;
    if (!shard)
        return;
    g_info("gave up shard %d", number);
    /* If it comes too late and another node has opened the shard, the commit is fenced. */
    if (!shard_close(shard, &failure))
        note_failure(keeper, number, failure);
}

Keeper *keeper_new(Cluster *cluster, const KafkaSettings *settings, const char *name,
                   const char *url, GError **error)
{
    g_autofree char *topic = topic_of_shards(name);
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){.cluster = cluster, .url = url, .topics = {g_intern_string(topic)}};
    MemberConfig config = {
        settings,   keeper->topics[0], keeper->topics, (int32_t)cluster->charter.shards,
        open_shard, close_shard,       keeper};
    keeper->member = member_join(&config, error);
    if (!keeper->member) {
        g_free(keeper);
        return NULL;
    }
    keeper->readings = g_new0(Reading, cluster->charter.shards);
    return keeper;
}

bool keeper_free(Keeper *keeper, bool reachable, GError **error)
{
    for (unsigned i = 0; i < keeper->cluster->charter.shards; i++)
        close_shard(keeper, (int32_t)i);
    member_leave(keeper->member, reachable);
    bool sound = !keeper->failure;
    if (!sound)
        g_propagate_error(error, keeper->failure);
    g_clear_error(&keeper->trouble);
    g_free(keeper->readings);
    g_free(keeper);
    return sound;
}

/* Offers a batch that takes a held shard to the offset `next`. Returns whether it was accepted. */
static bool advance(Keeper *keeper, int32_t number, WindowBatch *batch, int64_t next,
                    int64_t patience)
{
    Shard *shard = held(keeper, number);
    batch->live = atomic_load(&shard->lag) < LIVE_LAG;
    batch->positions = json_object();
    KafkaCursor cursor = kafka_cursor_load(keeper->topics[0], number, NULL);
    cursor.next = next;
    kafka_cursor_save(&cursor, batch->positions);
    if (window_submit(shard->window, batch, patience, NULL, NULL) != WINDOW_ACCEPTED) {
        json_decref(batch->positions);
        return false;
    }
    keeper->readings[number].submitted = next;
    return true;
}

/* A transaction's marker follows the last message. Once retention had deleted it, a position that
 * stayed before it would look like a gap. */
static void pass_markers(Keeper *keeper, const MemberPartition *partition)
{
    const Reading *reading = &keeper->readings[partition->partition];
    if (held(keeper, partition->partition) && !reading->misplaced && !keeper->failure &&
        partition->next > reading->submitted)
        advance(keeper, partition->partition, &(WindowBatch){0}, partition->next, 0);
}

static void submit(Keeper *keeper, const rd_kafka_message_t *message)
{
    int32_t number = message->partition;
    Shard *shard = held(keeper, number);
    Reading *reading = &keeper->readings[number];
    Slice parcel = {message->payload, message->len};
    if (!shard || reading->misplaced)
        return;
    if (!parcel_is_sound(parcel)) {
        note_failure(keeper, number,
                     g_error_new(TIDINGS_ERROR, ERROR_FAILED,
                                 "%s/%d at offset %" G_GINT64_FORMAT
                                 " was not written by this version of Tidings",
                                 keeper->topics[0], number, message->offset));
        return;
    }
    WindowBatch batch = parcel_batch(parcel);
    if (advance(keeper, number, &batch, message->offset + 1, SUBMIT_PATIENCE))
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
static void regain_if_lost(Keeper *keeper, int32_t number)
{
    Shard *shard = held(keeper, number);
    g_auto(Claim) newest = {0};
    GError *failure = NULL;
    if (shard && !window_sound(shard->window, &failure))
        note_failure(keeper, number, failure);
    else if (shard &&
             (!claim_read(shard->directory, &newest, NULL) || newest.epoch <= shard->claim.epoch))
        return;
    shard = cluster_give_up(keeper->cluster, (unsigned)number);
    g_clear_pointer(&shard, shard_abandon);
    if (keeper->failure)
        return;
    open_shard(keeper, number);
    keeper->readings[number].misplaced = true;
}

static void tend(Keeper *keeper, MemberPartition *partition, const KafkaStatus *routing,
                 int64_t extra_lag)
{
    Shard *shard = held(keeper, partition->partition);
    Reading *reading = &keeper->readings[partition->partition];
    if (!shard)
        return;
    if (reading->misplaced)
        reading->misplaced = !member_rewind(keeper->member, partition, reading->submitted);
    int64_t lag = partition->next < 0 ? 0 : partition->end - partition->next;
    bool arrived = partition->arrived && !reading->misplaced;
    atomic_store(&shard->lag, lag + extra_lag);
    if (has_passed(&reading->answers, shard->window, arrived))
        atomic_store(&shard->answers, true);
    if (has_passed(&reading->current, shard->window, arrived && routing->caught_up && lag <= 1))
        atomic_store(&shard->current, true);
}

static void review(Keeper *keeper, KafkaStatus *status)
{
    bool thorough = kafka_clock() >= keeper->next_review;
    if (thorough)
        keeper->next_review = kafka_clock() + KAFKA_RETRY_EVERY;
    /* The first shard also stands for what waits for the router. */
    int64_t unrouted = status->lag;
    member_measure(keeper->member, status);
    for (guint i = 0; i < keeper->member->partitions->len; i++) {
        MemberPartition *partition = &g_array_index(keeper->member->partitions, MemberPartition, i);
        if (thorough)
            regain_if_lost(keeper, partition->partition);
        pass_markers(keeper, partition);
        tend(keeper, partition, status, i == 0 ? unrouted : 0);
    }
}

bool keeper_step(Keeper *keeper, KafkaStatus *status)
{
    for (int64_t end = kafka_clock() + KAFKA_TICK; kafka_clock() < end && !keeper->failure;) {
        g_autoptr(GError) trouble = NULL;
        rd_kafka_message_t *message =
            member_poll(keeper->member, (int)MAX(end - kafka_clock(), 0), &trouble);
        if (message || trouble)
            g_clear_error(&keeper->trouble);
        if (message)
            submit(keeper, message);
        for (unsigned i = 0; trouble && i < keeper->cluster->charter.shards; i++)
            keeper->readings[i].misplaced = true;
        if (trouble)
            keeper->trouble = g_steal_pointer(&trouble);
        g_clear_pointer(&message, rd_kafka_message_destroy);
    }
    review(keeper, status);
    if (keeper->trouble && !status->problem)
        status->problem = g_strdup(keeper->trouble->message);
    return !keeper->failure;
}
