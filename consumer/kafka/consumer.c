#include "consumer/kafka/consumer.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/batch.h"
#include "consumer/kafka/fetcher.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"

#include <stdatomic.h>

struct KafkaConsumer {
    bool until_end;
    void (*on_end)(void *context);
    void *context;
    Window *window;
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock; /* Guards status. */
    KafkaStatus status;

    /* All other members belong to the consumer's thread while it runs. */
    KafkaTracker *tracker;
    Writer *writer;
    KafkaBatch *batch;      /* the messages that the writer does not have yet */
    WindowTicket submitted; /* covers every batch that the writer has */
    WindowTicket committed; /* what was durable when offsets were last committed to the group */
    KafkaOutage outage;
    bool live;              /* few messages are waiting */
    bool submitted_backlog; /* the last batch was not live */
    bool finished;          /* with `until_end`: everything has been read and confirmed */
    bool reached_goal;      /* all that waited at the start has been submitted */
    WindowTicket goal;      /* covers those messages */
    GError *failure;
};

KafkaConsumer *kafka_consumer_new(const KafkaConsumerConfig *config, GError **error)
{
    KafkaTrackerConfig tracking = {&config->settings, config->group, config->topics,
                                   config->topic_count, .internal = false};
    KafkaTracker *tracker = kafka_tracker_new(&tracking, error);
    if (!tracker)
        return NULL;
    KafkaConsumer *consumer = g_new(KafkaConsumer, 1);
    *consumer = (KafkaConsumer){
        .until_end = config->until_end,
        .on_end = config->on_end,
        .context = config->context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tracker = tracker,
        .batch = kafka_batch_new(),
        .committed = UINT64_MAX, /* The last run may have died before it told the group. */
    };
    return consumer;
}

void kafka_consumer_free(KafkaConsumer *consumer)
{
    kafka_tracker_free(consumer->tracker);
    kafka_batch_free(consumer->batch);
    g_clear_error(&consumer->failure);
    kafka_status_clear(&consumer->status);
    g_free(consumer);
}

void kafka_consumer_status(KafkaConsumer *consumer, KafkaStatus *status)
{
    LOCK_GUARD(&consumer->lock);
    kafka_status_copy(status, &consumer->status);
}

/* Returns whether a message came. */
static bool poll_into_batch(KafkaConsumer *consumer, int timeout)
{
    KafkaPartition *partition = NULL;
    rd_kafka_message_t *message = kafka_tracker_poll(consumer->tracker, timeout, &partition);
    if (!message)
        return false;
    kafka_batch_add(consumer->batch, partition, message);
    rd_kafka_message_destroy(message);
    return true;
}

/* Waits up to `timeout` for a first message. Then takes more until the batch is full, or until none
 * is waiting and the batch has lingered. */
static void fill_batch(KafkaConsumer *consumer, int timeout)
{
    if (!kafka_tracker_has_moved(consumer->tracker) && !poll_into_batch(consumer, timeout))
        return;
    int64_t deadline = kafka_clock() + KAFKA_BATCH_LINGER;
    while (kafka_batch_bytes(consumer->batch) < KAFKA_BATCH_BYTES) {
        if (poll_into_batch(consumer, 0))
            continue;
        if (!kafka_until(deadline))
            return;
        poll_into_batch(consumer, kafka_until(deadline));
    }
}

/* Messages reach the writer together with the cursors that cover them. A batch that finds no room
 * is kept, and nothing is polled while it is full. */
static void submit_batch(KafkaConsumer *consumer)
{
    if (!kafka_tracker_has_moved(consumer->tracker))
        return;
    const GPtrArray *partitions = kafka_tracker_partitions(consumer->tracker);
    SourceBatch batch = kafka_batch_for_writer(consumer->batch);
    batch.live = consumer->live;
    batch.positions = json_object();
    for (size_t i = 0; i < partitions->len; i++) {
        const KafkaPartition *partition = partitions->pdata[i];
        if (partition->moved)
            kafka_cursor_save(&partition->cursor, batch.positions);
    }
    if (writer_submit(consumer->writer, &batch, KAFKA_TICK, &consumer->failure) !=
        WINDOW_ACCEPTED) {
        json_decref(batch.positions);
        return;
    }
    for (size_t i = 0; i < partitions->len; i++)
        ((KafkaPartition *)partitions->pdata[i])->moved = false;
    consumer->batch = kafka_batch_new();
    consumer->submitted = window_submitted(consumer->window);
    consumer->submitted_backlog = !consumer->live;
}

static void follow_outage(KafkaConsumer *consumer, const KafkaTrackerState *state)
{
    int64_t now = kafka_clock();
    bool tolerable = kafka_outage_update(&consumer->outage, state->error, state->has_probed, now);
    if (!tolerable && consumer->until_end && !consumer->failure)
        consumer->failure = g_error_new_literal(TIDINGS_ERROR, ERROR_FAILED, state->error->message);
    else
        kafka_outage_log(&consumer->outage, state->error, now);
}

/* Whether all that waited at the start has been submitted, and the status has yet to note that. */
static bool has_just_reached_goal(const KafkaConsumer *consumer)
{
    return !consumer->reached_goal && kafka_tracker_state(consumer->tracker).reached_goal &&
           !kafka_tracker_has_moved(consumer->tracker);
}

static bool has_caught_up(KafkaConsumer *consumer)
{
    if (has_just_reached_goal(consumer)) {
        consumer->reached_goal = true;
        consumer->goal = consumer->submitted;
    }
    return consumer->reached_goal && window_statistics(consumer->window).visible >= consumer->goal;
}

static void publish_status(KafkaConsumer *consumer)
{
    KafkaTrackerState state = kafka_tracker_state(consumer->tracker);
    follow_outage(consumer, &state);
    KafkaStatus status = {
        .caught_up = has_caught_up(consumer),
        .problem = state.error ? g_strdup(state.error->message) : NULL,
    };
    kafka_tracker_measure(consumer->tracker, &status);
    consumer->live = status.lag < KAFKA_LIVE_LAG;
    LOCK_GUARD(&consumer->lock);
    kafka_status_clear(&consumer->status);
    consumer->status = status;
}

/* The window indexes a backlog in long rounds. Its last messages should not wait for more. */
static void hurry_end_of_backlog(KafkaConsumer *consumer)
{
    if (!consumer->live || !consumer->submitted_backlog)
        return;
    consumer->submitted_backlog = false;
    window_wait_visible(consumer->window, consumer->submitted, 0, NULL);
}

/* Tells the group the offsets in the newest manifest, for the sake of lag monitors. */
static void commit_to_group(KafkaConsumer *consumer, int timeout)
{
    json_auto_t *positions = store_committed_positions(window_store(consumer->window));
    g_autoptr(KafkaPartitionList) offsets = rd_kafka_topic_partition_list_new(0);
    const GPtrArray *partitions = kafka_tracker_partitions(consumer->tracker);
    for (size_t i = 0; i < partitions->len; i++) {
        const KafkaPartition *partition = partitions->pdata[i];
        KafkaCursor durable =
            kafka_cursor_load(partition->cursor.topic, partition->cursor.partition, positions);
        if (partition->exists && durable.next != KAFKA_NO_OFFSET)
            rd_kafka_topic_partition_list_add(offsets, durable.topic, durable.partition)->offset =
                durable.next;
    }
    kafka_fetcher_commit(kafka_tracker_connection(consumer->tracker), offsets, timeout);
}

static void commit_if_flushed(KafkaConsumer *consumer)
{
    WindowTicket durable = window_statistics(consumer->window).durable;
    if (durable == consumer->committed || consumer->outage.active ||
        !kafka_tracker_state(consumer->tracker).has_probed)
        return;
    consumer->committed = durable;
    commit_to_group(consumer, 0);
}

static bool has_ended(const KafkaConsumer *consumer)
{
    return consumer->failure || (consumer->finished && !kafka_tracker_has_moved(consumer->tracker));
}

/* Probes and polls once. A bounded run ends only when a probe has confirmed what it has read.
 * Returns whether a probe had finished. */
static bool read_once(KafkaConsumer *consumer)
{
    KafkaTrackerState state = kafka_tracker_state(consumer->tracker);
    bool ending = consumer->until_end && state.reached_goal;
    if (kafka_tracker_probe(consumer->tracker, ending)) {
        consumer->finished =
            consumer->until_end && kafka_tracker_state(consumer->tracker).confirmed;
        return true;
    }
    bool expects_probe = (state.waiting || ending) && !consumer->outage.active;
    fill_batch(consumer, expects_probe ? KAFKA_LINGER : KAFKA_TICK);
    return false;
}

static void *consume(void *context)
{
    KafkaConsumer *consumer = context;
    int64_t next_tick = 0;
    while (!atomic_load(&consumer->stopping) && !has_ended(consumer)) {
        bool probed = !consumer->finished && read_once(consumer);
        if (!consumer->failure)
            submit_batch(consumer);
        if (probed || kafka_clock() >= next_tick || has_just_reached_goal(consumer)) {
            next_tick = kafka_clock() + KAFKA_TICK;
            publish_status(consumer);
            hurry_end_of_backlog(consumer);
            commit_if_flushed(consumer);
        }
    }
    if (has_ended(consumer))
        consumer->on_end(consumer->context);
    return NULL;
}

void kafka_consumer_start(KafkaConsumer *consumer, Window *window)
{
    consumer->window = window;
    consumer->writer = window_writer_new(window);
    kafka_tracker_add_all(consumer->tracker,
                          writer_positions(consumer->writer, &consumer->failure));
    consumer->thread = thread_start("kafka-consumer", consume, consumer);
}

bool kafka_consumer_stop(KafkaConsumer *consumer, WindowCounts *counts, GError **error)
{
    atomic_store(&consumer->stopping, true);
    pthread_join(consumer->thread, NULL);
    /* If the wait fails, closing the window reports why. */
    if (writer_wait_durable(consumer->writer, NULL)) {
        publish_status(consumer);
        if (!consumer->outage.active)
            commit_to_group(consumer, KAFKA_COMMIT_TIMEOUT);
    }
    *counts = writer_counts(consumer->writer);
    g_clear_pointer(&consumer->writer, writer_free);
    if (consumer->failure)
        g_propagate_error(error, g_error_copy(consumer->failure));
    return !consumer->failure;
}
