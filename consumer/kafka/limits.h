/* The sizes and times of the Kafka clients, each with its reason. Times are in milliseconds. */
#pragma once

/* Large enough to hide the cost of a hand-over, small enough to stay in a core's cache. */
#define KAFKA_BATCH_BYTES (512 << 10)

/* How long a batch waits for more messages: a small part of the time that a round takes. */
#define KAFKA_LINGER 5

/* With more messages than this waiting, throughput matters more than showing each at once. */
#define KAFKA_LIVE_LAG 5000

/* How often the status is renewed, and so the longest that a stop goes unnoticed. */
#define KAFKA_TICK 50

/* How soon a new partition or a replaced log is noticed. Slow surveys are spaced out, up to the
 * second figure, so that they take at most one part in KAFKA_SURVEY_SHARE of the time. */
#define KAFKA_SURVEY_EVERY 2000
#define KAFKA_SURVEY_AT_LEAST_EVERY 30000
#define KAFKA_SURVEY_SHARE 5

/* A request cannot be interrupted, so its timeout starts short and doubles when it is missed. */
#define KAFKA_FIRST_TIMEOUT 1000
#define KAFKA_LAST_TIMEOUT 16000

/* How long work with an end bears with brokers that have refused it from the start, and with any
 * other trouble. The second outlasts a broker's restart. */
#define KAFKA_REFUSAL_PATIENCE 3000
#define KAFKA_PATIENCE 60000

/* The group's offsets only serve lag monitors, so they may not hold up a stop for long. */
#define KAFKA_COMMIT_PATIENCE 2000

/* A node of a cluster that is silent for this long loses its shards, and its open transaction. It
 * is the least that brokers allow by default. Heartbeats also tell a node that it must rebalance.
 */
#define KAFKA_SESSION 6000
#define KAFKA_HEARTBEAT 500

/* How soon a survey that met trouble is repeated. */
#define KAFKA_RETRY_EVERY 500

/* A busy broker misses a timeout now and then, which is not worth a warning. Trouble that lasts is
 * brought up again, so that the end of the log explains it. */
#define KAFKA_BRIEF_SILENCE 3000
#define KAFKA_REMINDER_EVERY 60000
