#include "consumer/kafka/consumer.h"

#include "base/error.h"
#include "base/threads.h"
#include "consumer/kafka/assignment.h"
#include "consumer/kafka/fetching.h"
#include "consumer/kafka/limits.h"
#include "consumer/kafka/outage.h"
#include "consumer/kafka/scout.h"

#include <stdatomic.h>

struct KafkaConsumer {
    KafkaConsumerConfig config; /* its topics are our own; its settings are stale */
    const char **topic_names;
    KafkaConnection *connection;
    Window *window;
    pthread_t thread;
    atomic_bool stopping;

    /* The thread's own, while it runs. */
    KafkaScout *scout;
    KafkaAssignment assignment;
    GError *survey_trouble;
    KafkaOutage outage;
    bool live;      /* little is waiting */
    bool unhurried; /* the last batch was submitted as backlog */
    bool closing;   /* the survey in progress began with every goal reached */
    bool finished;  /* such a survey has confirmed what was read */
    bool arrived;   /* the batches up to `goal` hold all that waited at the start */
    WindowTicket goal;
    WindowTicket committed;
    GError *failure;

    pthread_mutex_t lock; /* guards `status` */
    KafkaStatus status;
};

static void copy_topics(KafkaConsumer *consumer, const KafkaConsumerConfig *config)
{
    KafkaTopic *topics = g_new(KafkaTopic, config->topic_count);
    consumer->topic_names = g_new0(const char *, config->topic_count + 1);
    for (size_t i = 0; i < config->topic_count; i++) {
        consumer->topic_names[i] = g_intern_string(config->topics[i].name);
        topics[i] = (KafkaTopic){consumer->topic_names[i], config->topics[i].input_format};
    }
    consumer->config.topics = consumer->assignment.topics = topics;
    consumer->assignment.topic_count = config->topic_count;
}

KafkaConsumer *kafka_consumer_new(const KafkaConsumerConfig *config, GError **error)
{
    g_autoptr(KafkaConsumer) consumer = g_new0(KafkaConsumer, 1);
    pthread_mutex_init(&consumer->lock, NULL);
    consumer->config = *config;
    copy_topics(consumer, config);
    KafkaFetching fetching = {.group = config->group};
    consumer->connection = kafka_fetching_connect(&config->settings, &fetching,
                                                  &consumer->assignment.skip_history, error);
    if (!consumer->connection)
        return NULL;
    consumer->assignment.handle = kafka_connection_handle(consumer->connection);
    consumer->scout = kafka_scout_new(&config->settings, consumer->connection, error);
    return consumer->scout ? g_steal_pointer(&consumer) : NULL;
}

void kafka_consumer_free(KafkaConsumer *consumer)
{
    g_clear_pointer(&consumer->scout, kafka_scout_free);
    g_clear_pointer(&consumer->connection, kafka_connection_free);
    g_clear_pointer(&consumer->assignment.inlet, kafka_inlet_free);
    g_clear_error(&consumer->survey_trouble);
    g_clear_error(&consumer->failure);
    kafka_status_clear(&consumer->status);
    pthread_mutex_destroy(&consumer->lock);
    g_free((void *)consumer->config.topics);
    g_free(consumer->topic_names);
    g_free(consumer);
}

void kafka_consumer_status(KafkaConsumer *consumer, KafkaStatus *status)
{
    LOCK_GUARD(&consumer->lock);
    kafka_status_copy(status, &consumer->status);
}

/* Takes messages until the batch is full or has lingered. Waits `idle` for the first. */
static void gather(KafkaConsumer *consumer, int idle)
{
    KafkaAssignment *assignment = &consumer->assignment;
    int64_t start = kafka_clock();
    bool lingering = false;
    while (!kafka_inlet_is_full(assignment->inlet)) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(assignment->handle, 0);
        if (!message) {
            if (!lingering && kafka_inlet_is_pending(assignment->inlet)) {
                lingering = true;
                start = kafka_clock();
            }
            int64_t left = start + (lingering ? KAFKA_LINGER : idle) - kafka_clock();
            if (left <= 0 || !(message = rd_kafka_consumer_poll(assignment->handle, (int)left)))
                return;
        }
        kafka_assignment_take(assignment, message);
        rd_kafka_message_destroy(message);
    }
}

/* While the window has no room nothing is polled. Only a group's member would have to. */
static void submit(KafkaConsumer *consumer)
{
    KafkaInlet *inlet = consumer->assignment.inlet;
    if (!kafka_inlet_is_pending(inlet))
        return;
    consumer->unhurried = !consumer->live;
    kafka_inlet_submit(inlet, consumer->live, KAFKA_TICK, &consumer->failure);
}

/* Whether a survey had ended. */
static bool review_survey(KafkaConsumer *consumer)
{
    KafkaAssignment *assignment = &consumer->assignment;
    g_autoptr(KafkaSurvey) survey = kafka_scout_collect(consumer->scout);
    if (!survey)
        return false;
    kafka_assignment_review(assignment, survey);
    g_clear_error(&consumer->survey_trouble);
    consumer->survey_trouble = g_steal_pointer(&survey->trouble);
    consumer->finished =
        consumer->closing && !consumer->survey_trouble && kafka_assignment_reached_goal(assignment);
    return true;
}

static void begin_survey(KafkaConsumer *consumer)
{
    KafkaAssignment *assignment = &consumer->assignment;
    bool closing = consumer->config.until_end && kafka_assignment_reached_goal(assignment);
    if (consumer->finished ||
        !kafka_scout_due(consumer->scout, closing || assignment->wants_survey))
        return;
    consumer->closing = closing;
    kafka_scout_ask(consumer->scout,
                    (KafkaQuestion){consumer->topic_names, kafka_assignment_cursors(assignment),
                                    store_visible_positions(window_store(consumer->window))});
}

static const GError *weigh_trouble(KafkaConsumer *consumer)
{
    const GError *trouble = consumer->survey_trouble;
    if (!trouble)
        trouble = kafka_assignment_trouble(&consumer->assignment);
    int64_t now = kafka_clock();
    bool bearable =
        kafka_outage_note(&consumer->outage, trouble, consumer->assignment.surveyed, now);
    if (!bearable && consumer->config.until_end && !consumer->failure)
        consumer->failure = g_error_new_literal(TIDINGS_ERROR, ERROR_FAILED, trouble->message);
    else
        kafka_outage_mention(&consumer->outage, trouble, now);
    return trouble;
}

static bool has_caught_up(KafkaConsumer *consumer)
{
    const KafkaInlet *inlet = consumer->assignment.inlet;
    if (!consumer->arrived && !kafka_inlet_is_pending(inlet) &&
        kafka_assignment_reached_goal(&consumer->assignment)) {
        consumer->arrived = true;
        consumer->goal = kafka_inlet_ticket(inlet);
    }
    return consumer->arrived && window_statistics(consumer->window).visible >= consumer->goal;
}

static void publish_status(KafkaConsumer *consumer)
{
    const GError *trouble = weigh_trouble(consumer);
    KafkaStatus status = {
        .caught_up = has_caught_up(consumer),
        .problem = trouble ? g_strdup(trouble->message) : NULL,
    };
    kafka_assignment_measure(&consumer->assignment, &status);
    consumer->live = status.lag < KAFKA_LIVE_LAG;
    LOCK_GUARD(&consumer->lock);
    kafka_status_clear(&consumer->status);
    consumer->status = status;
}

/* The end of a backlog should not wait for the long round that it was put in. */
static void hurry_if_live(KafkaConsumer *consumer)
{
    if (!consumer->live || !consumer->unhurried)
        return;
    consumer->unhurried = false;
    window_wait_visible(consumer->window, kafka_inlet_ticket(consumer->assignment.inlet), 0, NULL);
}

static void commit(KafkaConsumer *consumer, int timeout)
{
    json_t *positions = store_committed_positions(window_store(consumer->window));
    g_autoptr(KafkaPartitionList) offsets = rd_kafka_topic_partition_list_new(0);
    const GPtrArray *partitions = kafka_inlet_partitions(consumer->assignment.inlet);
    for (size_t i = 0; i < partitions->len; i++) {
        const KafkaPartition *partition = g_ptr_array_index(partitions, i);
        KafkaCursor durable =
            kafka_cursor_load(partition->cursor.topic, partition->cursor.partition, positions);
        if (partition->listed && durable.next != KAFKA_NO_OFFSET)
            rd_kafka_topic_partition_list_add(offsets, durable.topic, durable.partition)->offset =
                durable.next;
    }
    json_decref(positions);
    kafka_fetching_commit(consumer->connection, offsets, timeout);
}

static void commit_if_flushed(KafkaConsumer *consumer)
{
    WindowTicket durable = window_statistics(consumer->window).durable;
    if (durable == consumer->committed || !consumer->assignment.surveyed || consumer->outage.open)
        return;
    consumer->committed = durable;
    commit(consumer, 0);
}

static bool has_ended(const KafkaConsumer *consumer)
{
    return consumer->failure ||
           (consumer->finished && !kafka_inlet_is_pending(consumer->assignment.inlet));
}

static void *consume(void *context)
{
    KafkaConsumer *consumer = context;
    int64_t next_tick = 0;
    while (!atomic_load(&consumer->stopping) && !has_ended(consumer)) {
        bool reviewed = review_survey(consumer);
        begin_survey(consumer);
        if (reviewed || kafka_clock() >= next_tick) {
            next_tick = kafka_clock() + KAFKA_TICK;
            publish_status(consumer);
            hurry_if_live(consumer);
            commit_if_flushed(consumer);
        }
        bool awaits_survey = !consumer->assignment.surveyed || consumer->closing;
        if (!consumer->finished)
            gather(consumer, awaits_survey && !consumer->outage.open ? KAFKA_LINGER : KAFKA_TICK);
        if (!consumer->failure)
            submit(consumer);
    }
    if (has_ended(consumer))
        consumer->config.on_end(consumer->config.context);
    return NULL;
}

void kafka_consumer_start(KafkaConsumer *consumer, Window *window)
{
    consumer->window = window;
    consumer->assignment.inlet = kafka_inlet_new(window);
    consumer->committed = UINT64_MAX; /* The last run may have died before it told the group. */
    consumer->thread = thread_start("kafka-consumer", consume, consumer);
}

bool kafka_consumer_stop(KafkaConsumer *consumer, WindowCounts *counts, GError **error)
{
    atomic_store(&consumer->stopping, true);
    pthread_join(consumer->thread, NULL);
    KafkaInlet *inlet = consumer->assignment.inlet;
    /* If this fails, closing the window says why. */
    if (window_wait_durable(consumer->window, kafka_inlet_ticket(inlet), WINDOW_FOREVER, NULL)) {
        publish_status(consumer);
        if (!consumer->outage.open)
            commit(consumer, KAFKA_COMMIT_PATIENCE);
    }
    *counts = kafka_inlet_counts(inlet);
    if (consumer->failure)
        g_propagate_error(error, g_error_copy(consumer->failure));
    return !consumer->failure;
}
