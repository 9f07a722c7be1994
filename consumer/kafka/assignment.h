/* Keeps a connection fetching every partition of some topics into an inlet: it starts on those
 * that surveys find, and stops, for the next survey to start again, any whose fetch fails. That is
 * the only way to revive a partition once librdkafka has found its offset out of range.
 * One thread uses it. */
#pragma once

#include "consumer/kafka/consumer.h"
#include "consumer/kafka/inlet.h"
#include "consumer/kafka/survey.h"

/* Set the first five members and zero the rest. All of those are borrowed. */
typedef struct {
    rd_kafka_t *handle;
    KafkaInlet *inlet;
    const KafkaTopic *topics; /* with interned names */
    size_t topic_count;
    bool skip_history; /* partitions of the first survey that have no position start at their end */

    bool surveyed;     /* a survey has found every partition of every topic in order */
    bool wants_survey; /* a partition waits for one */
    uint64_t messages; /* these four: as in KafkaStatus */
    uint64_t bytes;
    uint64_t missed;
    uint64_t restarts;
} KafkaAssignment;

/* A new array of the KafkaCursor of each partition, for a KafkaQuestion. */
GArray *kafka_assignment_cursors(const KafkaAssignment *assignment);

/* Acts on the answer to that question. */
void kafka_assignment_review(KafkaAssignment *assignment, const KafkaSurvey *survey);

/* Takes whatever rd_kafka_consumer_poll returned. */
void kafka_assignment_take(KafkaAssignment *assignment, const rd_kafka_message_t *message);

/* Whether every partition has been read as far as it reached when it was first found. */
bool kafka_assignment_reached_goal(const KafkaAssignment *assignment);

/* Why some partition is not being read, or NULL. Borrowed. */
const GError *kafka_assignment_trouble(const KafkaAssignment *assignment);

/* Renews each partition's end from the latest fetches, and fills in all of a cleared `status` but
 * `caught_up` and `problem`. */
void kafka_assignment_measure(KafkaAssignment *assignment, KafkaStatus *status);
