/* Reads every partition of some topics into a window, on a thread of its own, from where the
 * window's store says that reading stopped. It joins no consumer group. Trouble with Kafka is
 * logged and waited out. docs/kafka.md describes what users see. */
#pragma once

#include "consumer/kafka/client.h"
#include "consumer/kafka/status.h"
#include "consumer/record/input_format.h"
#include "window/window.h"

typedef struct KafkaConsumer KafkaConsumer;

typedef struct {
    const char *name;
    InputFormat *input_format; /* outlives the window */
} KafkaTopic;

typedef struct {
    KafkaSettings settings;
    const char *group; /* that offsets are committed to; NULL for the properties' or `tidings` */
    const KafkaTopic *topics;
    size_t topic_count;
    /* Stop after what the topics hold at the start, and give up on trouble that lasts. */
    bool until_end;
    /* Called once, on the consumer's thread, if it stops by itself: at the end, or on a failure
     * that kafka_consumer_stop will report. */
    void (*on_end)(void *context);
    void *context;
} KafkaConsumerConfig;

/* Copies what it needs and begins to connect. Fails with ERROR_USAGE. */
KafkaConsumer *kafka_consumer_new(const KafkaConsumerConfig *config, GError **error);

/* `window` stays open until kafka_consumer_stop has returned. */
void kafka_consumer_start(KafkaConsumer *consumer, Window *window);

/* Stops reading, makes what was read durable, and tells the group. `counts` is what became of the
 * records. Fails if the consumer had given up. */
bool kafka_consumer_stop(KafkaConsumer *consumer, WindowCounts *counts, GError **error);

/* Stop it first, if it was started. */
void kafka_consumer_free(KafkaConsumer *consumer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KafkaConsumer, kafka_consumer_free)

/* Fills `status`, which the caller clears. Any thread may call it; it never waits for Kafka. */
void kafka_consumer_status(KafkaConsumer *consumer, KafkaStatus *status);
