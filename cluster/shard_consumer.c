#include "cluster/shard_consumer.h"

#include "base/error.h"
#include "cluster/member.h"
#include "cluster/state.h"
#include "cluster/topic.h"
#include "cluster/topic_fragments.h"
#include "consumer/kafka/limits.h"
#include "index/store/manifest.h"
#include "window/record_batch.h"

/* A message holds many records, so this many waiting messages are already a backlog. */
enum {
    LIVE_LAG = 16
};

/* A point in a partition. It is reached when the consumer has submitted everything before it, and
 * visible to queries when the window has passed its ticket. */
typedef struct {
    bool reached;
    WindowTicket ticket;
} Milestone;

/* The state of reading one shard's partition. */
typedef struct {
    bool assigned;             /* Kafka has given the shard to this node */
    KafkaPartition *partition; /* NULL unless the shard is open */
    uint64_t restarts;         /* the partition's, when `fragments` and `applied` were last reset */
    int64_t lag;               /* the partition's, as of the last step */
    FragmentJoiner fragments;
    /* Every batch that ends before this offset is in the window. A shard resumes further back if
     * its position was saved among the fragments of a batch, and then skips the others. */
    int64_t applied;
    /* An earlier owner found that the topic had lost records. This is saved with the position, so
     * it lasts until the topic is replaced by one with a new name. */
    bool had_lost_records;
    WindowBatch pending; /* a batch for which the window had no room; else zero */
    Milestone takeover;  /* the end of the log when the shard was opened */
    bool routed;         /* the routers have caught up, and the partition's goal was set after */
    Milestone caught_up; /* that second goal */
} ShardReader;

struct ShardConsumer {
    Cluster *cluster;
    const char *url;
    const char *topic; /* interned; also the name of the group */
    KafkaTracker *tracker;
    Member *member;
    ShardReader *readers; /* by shard */
    int64_t routing_lag;  /* the messages that wait for the routers, as of the last step */
    int64_t check_owners_at;
    GError *failure;
};

/* No lock is needed, because only this thread changes which shards are held. */
static Shard *held_shard(const ShardConsumer *consumer, unsigned number)
{
    return consumer->cluster->slots[number].held;
}

/* Takes `failure`. Losing a shard to another writer is not fatal, since it can be opened again. */
static void record_failure(ShardConsumer *consumer, unsigned number, GError *failure)
{
    if (!consumer->failure && failure->code != ERROR_FENCED)
        g_propagate_prefixed_error(&consumer->failure, failure, "shard %u: ", number);
    else
        g_error_free(failure);
}

/* A new owner deletes the files that no manifest lists, which may be those that this node has just
 * written. So after a takeover, any failure of the shard only means that it was lost. */
static void record_failure_unless_taken(ShardConsumer *consumer, unsigned number, uint64_t epoch,
                                        GError *failure)
{
    g_autofree char *directory = cluster_metadata_shard_path(consumer->cluster->directory, number);
    g_autoptr(Manifest) newest = manifest_load(directory, NULL);
    if (newest && newest->epoch > epoch)
        failure->code = ERROR_FENCED;
    record_failure(consumer, number, failure);
}

/* Tries twice, because the shard's last owner may merge a file away while this node opens it. */
static bool take_shard(ShardConsumer *consumer, unsigned number, GError **error)
{
    if (cluster_take(consumer->cluster, number, consumer->url, error))
        return true;
    if ((*error)->code != ERROR_NOT_FOUND)
        return false;
    g_clear_error(error);
    return cluster_take(consumer->cluster, number, consumer->url, error);
}

static void open_shard(ShardConsumer *consumer, unsigned number)
{
    GError *failure = NULL;
    if (!take_shard(consumer, number, &failure)) {
        record_failure(consumer, number, failure);
        return;
    }
    g_info("took shard %u", number);
    json_auto_t *positions =
        store_visible_positions(window_store(held_shard(consumer, number)->window));
    g_autofree char *key = kafka_position_key(consumer->topic, (int32_t)number);
    const json_t *position = json_object_get(positions, key);
    KafkaCursor cursor = kafka_cursor_from_json(consumer->topic, (int32_t)number, position);
    /* The topic was made for this cluster, so even its first offsets must not be missing. */
    cursor.next = MAX(cursor.next, 0);
    cursor.needs_anchor = cursor.next > 0 && cursor.anchor.offset == KAFKA_NO_OFFSET;
    consumer->readers[number] = (ShardReader){
        .assigned = true,
        .partition = kafka_tracker_add(consumer->tracker, cursor),
        .applied = json_integer_value(json_object_get(position, "applied")),
        .had_lost_records = json_is_true(json_object_get(position, "lost")),
    };
}

/* Stops reading a shard, and returns it to be closed or abandoned; NULL if it is not open. */
static Shard *release_shard(ShardConsumer *consumer, unsigned number)
{
    ShardReader *reader = &consumer->readers[number];
    if (reader->partition)
        kafka_tracker_remove(consumer->tracker, reader->partition);
    if (reader->pending.release)
        reader->pending.release(reader->pending.data);
    json_decref(reader->pending.positions);
    fragment_joiner_clear(&reader->fragments);
    *reader = (ShardReader){.assigned = reader->assigned};
    return cluster_give_up(consumer->cluster, number);
}

static void close_shard(ShardConsumer *consumer, unsigned number)
{
    consumer->readers[number].assigned = false;
    Shard *shard = held_shard(consumer, number);
    if (!shard)
        return;
    /* Nobody answers for a shard while it closes, so the long part of that is done beforehand. If
     * this fails, closing the shard fails too, and reports it. */
    window_wait_durable(shard->window, window_submitted(shard->window), WINDOW_FOREVER, NULL);
    release_shard(consumer, number);
    g_info("gave up shard %u", number);
    /* If another node has opened the shard meanwhile, this last commit is fenced. */
    uint64_t epoch = shard->owner.epoch;
    GError *failure = NULL;
    if (!shard_close(shard, &failure))
        record_failure_unless_taken(consumer, number, epoch, failure);
}

/* Partitions beyond the number of shards, which someone may have added, are ignored. */
static void on_assigned(void *context, const KafkaPartitionList *partitions)
{
    ShardConsumer *consumer = context;
    for (int i = 0; i < partitions->cnt; i++) {
        unsigned number = (unsigned)partitions->elems[i].partition;
        if (number >= consumer->cluster->metadata.shards || consumer->readers[number].assigned)
            continue;
        consumer->readers[number].assigned = true;
        open_shard(consumer, number);
    }
}

static void on_revoked(void *context, const KafkaPartitionList *partitions)
{
    ShardConsumer *consumer = context;
    for (int i = 0; i < partitions->cnt; i++) {
        unsigned number = (unsigned)partitions->elems[i].partition;
        if (number < consumer->cluster->metadata.shards)
            close_shard(consumer, number);
    }
}

ShardConsumer *shard_consumer_new(Cluster *cluster, const KafkaSettings *settings, const char *name,
                                  const char *url, GError **error)
{
    g_autofree char *topic = topic_of_shards(name);
    g_autofree ShardConsumer *consumer = g_new(ShardConsumer, 1);
    *consumer = (ShardConsumer){.cluster = cluster, .url = url, .topic = g_intern_string(topic)};
    KafkaTrackerConfig tracking = {settings, topic, &(KafkaTopic){.name = topic}, 1,
                                   .internal = true};
    consumer->tracker = kafka_tracker_new(&tracking, error);
    if (!consumer->tracker)
        return NULL;
    MemberConfig membership = {
        .settings = settings,
        .group = consumer->topic,
        .topics = kafka_tracker_topics(consumer->tracker),
        .cooperative = true,
        .assigned = on_assigned,
        .revoked = on_revoked,
        .context = consumer,
    };
    consumer->member = member_join(&membership, error);
    if (!consumer->member) {
        kafka_tracker_free(consumer->tracker);
        return NULL;
    }
    consumer->readers = g_new0(ShardReader, cluster->metadata.shards);
    return g_steal_pointer(&consumer);
}

bool shard_consumer_free(ShardConsumer *consumer, GError **error)
{
    for (unsigned i = 0; i < consumer->cluster->metadata.shards; i++)
        close_shard(consumer, i);
    member_leave(consumer->member, kafka_tracker_state(consumer->tracker).reachable);
    kafka_tracker_free(consumer->tracker);
    bool succeeded = !consumer->failure;
    if (!succeeded)
        g_propagate_error(error, consumer->failure);
    g_free(consumer->readers);
    g_free(consumer);
    return succeeded;
}

/* Fragments and offsets mean nothing once the partition's log has been replaced. */
static void forget_replaced_log(ShardReader *reader)
{
    if (reader->restarts == reader->partition->restarts)
        return;
    reader->restarts = reader->partition->restarts;
    reader->applied = 0;
    fragment_joiner_clear(&reader->fragments);
}

static bool has_lost_records(const ShardReader *reader)
{
    const KafkaPartition *partition = reader->partition;
    return partition && (reader->had_lost_records || partition->missed || partition->restarts);
}

/* Returns whether the shard has no pending batch left. A window that has failed is dealt with by
 * check_owner. */
static bool submit_pending(ShardConsumer *consumer, unsigned number, int timeout)
{
    ShardReader *reader = &consumer->readers[number];
    if (!reader->pending.positions)
        return true;
    Shard *shard = held_shard(consumer, number);
    /* A shard keeps up with the routers even while they work through a backlog. Taking that for
     * live input would make many small segments, all to be merged. */
    reader->pending.live = reader->lag < LIVE_LAG && consumer->routing_lag <= KAFKA_LIVE_LAG;
    if (window_submit(shard->window, &reader->pending, timeout, NULL, NULL) != WINDOW_ACCEPTED)
        return false;
    reader->pending = (WindowBatch){0};
    return true;
}

/* Makes `batch` pending, together with the partition's present position, and offers it. */
static bool submit(ShardConsumer *consumer, unsigned number, WindowBatch batch, int timeout)
{
    ShardReader *reader = &consumer->readers[number];
    KafkaCursor cursor = reader->partition->cursor;
    reader->partition->moved = false;
    reader->applied = MAX(reader->applied, cursor.next);
    cursor.next = fragment_joiner_resume_offset(&reader->fragments, cursor.next);
    json_t *position = kafka_cursor_to_json(&cursor);
    json_object_set_new(position, "applied", json_integer(reader->applied));
    if (has_lost_records(reader))
        json_object_set_new(position, "lost", json_true());
    g_autofree char *key = kafka_position_key(cursor.topic, cursor.partition);
    batch.positions = json_pack("{so}", key, position);
    reader->pending = batch;
    return submit_pending(consumer, number, timeout);
}

/* Returns whether reading can go on. */
static bool take_message(ShardConsumer *consumer, const rd_kafka_message_t *message)
{
    unsigned number = (unsigned)message->partition;
    ShardReader *reader = &consumer->readers[number];
    forget_replaced_log(reader);
    Slice bytes;
    if (!fragment_joiner_take(&reader->fragments, message, &bytes) ||
        message->offset < reader->applied)
        return true;
    RecordBatch records;
    GError *failure = NULL;
    if (record_batch_open(bytes, &records, &failure))
        return submit(consumer, number, record_batch_to_window_batch(records), KAFKA_TICK);
    g_prefix_error(&failure, "%s/%u at offset %" G_GINT64_FORMAT ": ", consumer->topic, number,
                   message->offset);
    record_failure(consumer, number, failure);
    return false;
}

/* While a window has no room nothing is polled, but the member stays in its group. */
static void read_messages(ShardConsumer *consumer)
{
    bool waiting = kafka_tracker_state(consumer->tracker).waiting;
    int64_t deadline = kafka_clock() + (waiting ? 2 * KAFKA_LINGER : KAFKA_TICK);
    bool room = true;
    for (unsigned i = 0; i < consumer->cluster->metadata.shards; i++)
        room &= submit_pending(consumer, i, kafka_until(deadline));
    if (!room)
        g_usleep((gulong)kafka_until(deadline) * G_TIME_SPAN_MILLISECOND);
    while (room && kafka_until(deadline)) {
        KafkaPartition *partition = NULL;
        rd_kafka_message_t *message =
            kafka_tracker_poll(consumer->tracker, kafka_until(deadline), &partition);
        room = !message || take_message(consumer, message);
        g_clear_pointer(&message, rd_kafka_message_destroy);
    }
}

/* A node that woke late, or a command, may have opened the shard since this node did. Kafka says
 * that it belongs here, so it is opened again. */
static void check_owner(ShardConsumer *consumer, unsigned number)
{
    Shard *shard = held_shard(consumer, number);
    g_auto(ShardOwner) newest = {0};
    GError *failure = NULL;
    if (shard && !window_is_healthy(shard->window, &failure))
        record_failure_unless_taken(consumer, number, shard->owner.epoch, failure);
    else if (shard && (!shard_owner_read(shard->directory, &newest, NULL) ||
                       newest.epoch <= shard->owner.epoch))
        return;
    shard = release_shard(consumer, number);
    g_clear_pointer(&shard, shard_abandon);
    if (!consumer->failure)
        open_shard(consumer, number);
}

static bool is_visible(Milestone *milestone, Window *window, bool reached)
{
    if (reached && !milestone->reached) {
        *milestone = (Milestone){true, window_submitted(window)};
        window_wait_visible(window, milestone->ticket, 0, NULL);
    }
    return milestone->reached && window_statistics(window).visible >= milestone->ticket;
}

/* Saves a cursor that has moved without a batch, and tells the shard how far it has come. */
static void update_shard(ShardConsumer *consumer, unsigned number, RoutingProgress routing)
{
    ShardReader *reader = &consumer->readers[number];
    Shard *shard = held_shard(consumer, number);
    forget_replaced_log(reader);
    if (reader->partition->moved && !reader->pending.positions)
        submit(consumer, number, (WindowBatch){0}, 0);
    reader->lag = kafka_partition_lag(reader->partition);
    atomic_store(&shard->lag, reader->lag + (number ? 0 : routing.lag));
    bool reached = kafka_partition_reached_goal(reader->partition) && !reader->pending.positions;
    if (is_visible(&reader->takeover, shard->window, reached)) {
        atomic_store(&shard->answers, true);
        atomic_store(&shard->taken_over, true);
    }
    if (is_visible(&reader->caught_up, shard->window, reached && reader->routed))
        atomic_store(&shard->current, true);
    if (reader->takeover.reached && routing.caught_up && !reader->routed) {
        kafka_tracker_renew_goal(consumer->tracker, reader->partition);
        reader->routed = true;
    }
}

/* Returns NULL if no shard of this node has lost records. */
static char *describe_lost_records(const ShardConsumer *consumer)
{
    for (unsigned i = 0; i < consumer->cluster->metadata.shards; i++) {
        if (has_lost_records(&consumer->readers[i]))
            return g_strdup_printf("shard %u may lack stories, because %s lost messages; to read "
                                   "your topics again, stop all nodes, delete that topic, and "
                                   "start them",
                                   i, consumer->topic);
    }
    return NULL;
}

bool shard_consumer_step(ShardConsumer *consumer, RoutingProgress routing, KafkaStatus *status)
{
    consumer->routing_lag = routing.lag;
    member_poll(consumer->member);
    kafka_tracker_probe(consumer->tracker, false);
    if (!consumer->failure)
        read_messages(consumer);
    kafka_tracker_measure(consumer->tracker, status);
    status->problem = describe_lost_records(consumer);
    bool check_owners = !kafka_until(consumer->check_owners_at);
    if (check_owners)
        consumer->check_owners_at = kafka_clock() + KAFKA_RETRY_INTERVAL;
    for (unsigned i = 0; i < consumer->cluster->metadata.shards && !consumer->failure; i++) {
        if (check_owners && consumer->readers[i].assigned)
            check_owner(consumer, i);
        if (consumer->readers[i].partition)
            update_shard(consumer, i, routing);
    }
    return !consumer->failure;
}

const GError *shard_consumer_error(const ShardConsumer *consumer)
{
    const GError *error = kafka_tracker_state(consumer->tracker).error;
    return error ? error : member_error(consumer->member);
}
