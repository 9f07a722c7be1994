/* Partitions that feed one window: their cursors, and the batch that is being gathered. Messages
 * and the positions that cover them reach the window together. It does not talk to Kafka, so it
 * serves any way of choosing and polling partitions. One thread uses it. */
#pragma once

#include "consumer/kafka/cursor.h"
#include "consumer/record/input_format.h"
#include "window/window.h"

typedef struct {
    KafkaCursor cursor;
    InputFormat *input_format;
    bool moved;      /* the window has not been told where the cursor is */
    bool listed;     /* the latest survey found that it exists */
    bool assigned;   /* librdkafka is fetching it */
    bool exhausted;  /* it has reached the end of the log, and nothing has come since */
    int64_t end;     /* of the log, as last heard; KAFKA_NO_OFFSET until then */
    int64_t goal;    /* the end when it was first heard of; likewise */
    GError *trouble; /* why its last fetch failed, or NULL */
} KafkaPartition;

/* Offsets between the cursor and the end of the log; 0 while either is unknown. */
int64_t kafka_partition_lag(const KafkaPartition *partition);

typedef struct KafkaInlet KafkaInlet;

/* `window` outlives it. */
KafkaInlet *kafka_inlet_new(Window *window);

/* Drops what was not submitted. */
void kafka_inlet_free(KafkaInlet *inlet);

/* Of KafkaPartition, in the order of their adding. Borrowed. */
const GPtrArray *kafka_inlet_partitions(const KafkaInlet *inlet);

/* NULL if it has not been added. */
KafkaPartition *kafka_inlet_find(KafkaInlet *inlet, const char *topic, int32_t partition);

/* `feed` outlives the window. */
KafkaPartition *kafka_inlet_add(KafkaInlet *inlet, KafkaCursor cursor, InputFormat *input_format);

/* Takes a message, or the event for the end of the log. False if it brings no new message. */
bool kafka_inlet_take(KafkaInlet *inlet, KafkaPartition *partition,
                      const rd_kafka_message_t *message);

/* Has the next batch carry a cursor that the caller has changed. */
void kafka_inlet_note_move(KafkaInlet *inlet, KafkaPartition *partition);

/* Whether there is anything to submit, and whether there is so much that taking should stop. */
bool kafka_inlet_is_pending(const KafkaInlet *inlet);
bool kafka_inlet_is_full(const KafkaInlet *inlet);

/* As window_submit. What is not accepted stays, and more may be added to it. */
WindowAnswer kafka_inlet_submit(KafkaInlet *inlet, bool live, int64_t timeout, GError **error);

/* Of the last batch accepted; 0 before the first. */
WindowTicket kafka_inlet_ticket(const KafkaInlet *inlet);

/* What has become of the records that are visible so far. */
WindowCounts kafka_inlet_counts(const KafkaInlet *inlet);
