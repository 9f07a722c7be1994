/* Kafka messages on their way to a window, whose workers decode them. One thread uses a batch. */
#pragma once

#include "consumer/record/input_format.h"
#include "window/window.h"

#include <librdkafka/rdkafka.h>

typedef struct KafkaBatch KafkaBatch;

KafkaBatch *kafka_batch_new(void);
void kafka_batch_free(KafkaBatch *batch);

/* Copies a message. `topic` is interned, and `feed` outlives the window. */
void kafka_batch_add(KafkaBatch *batch, InputFormat *input_format, const char *topic,
                     const rd_kafka_message_t *message);

bool kafka_batch_is_full(const KafkaBatch *batch);

/* Decodes it here and now, for a cluster's shards. */
void kafka_batch_decode(const KafkaBatch *batch, const RecordOutput *output);

/* The batch as window_submit takes it, still without positions. Once accepted it is the window's.
 */
WindowBatch kafka_batch_for_window(KafkaBatch *batch);
