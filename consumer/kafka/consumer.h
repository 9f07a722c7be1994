/* Reads every partition of some topics into a window, on a thread of its own. It resumes from the
 * positions in the window's store, and joins no consumer group. An outage of Kafka is logged and
 * waited out. docs/kafka.md describes what users see. */
#pragma once

#include "consumer/kafka/tracker.h"
#include "window/window.h"

typedef struct KafkaConsumer KafkaConsumer;

typedef struct {
    KafkaSettings settings;
    const char *group; /* where offsets are committed; NULL for the properties' or `tidings` */
    const KafkaTopic *topics;
    size_t topic_count;
    /* Makes the run bounded: it stops after what the topics hold at the start, and gives up on a
     * lasting outage. */
    bool until_end;
    /* Is called once, on the consumer's thread, if it stops by itself. That happens at the end of a
     * bounded run, or on a failure that kafka_consumer_stop will report. */
    void (*on_end)(void *context);
    void *context;
} KafkaConsumerConfig;

/* Copies what it needs and begins to connect. Fails with ERROR_USAGE. */
KafkaConsumer *kafka_consumer_new(const KafkaConsumerConfig *config, GError **error);

/* `window` stays open until kafka_consumer_stop has returned. */
void kafka_consumer_start(KafkaConsumer *consumer, Window *window);

/* Stops reading, makes what was read durable, and commits the offsets to the group. `counts` is
 * set to what became of the records. Fails if the consumer had given up. */
bool kafka_consumer_stop(KafkaConsumer *consumer, WindowCounts *counts, GError **error);

/* Stop it first, if it was started. */
void kafka_consumer_free(KafkaConsumer *consumer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaConsumer, kafka_consumer_free)

/* Fills `status`, which the caller clears. Any thread may call it; it never waits for Kafka. */
void kafka_consumer_status(KafkaConsumer *consumer, KafkaStatus *status);
