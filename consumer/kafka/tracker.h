/* Fetches a set of partitions and tracks each one: its cursor, the end of its log, and its lag. A
 * single monitor, a cluster's router and its shard consumer all read through a tracker.
 *
 * A partition is fetched only once a probe (probe.h) has checked its cursor against the log, and
 * probes go on while it is read. That is how gaps and recreated topics are noticed. A partition
 * whose fetch fails is stopped, and the next probe starts it again; nothing else revives one whose
 * offset librdkafka has found out of range.
 *
 * The tracker stores nothing. Its user saves the cursors that have moved together with the messages
 * that it has taken. One thread uses a tracker. */
#pragma once

#include "consumer/kafka/partition.h"
#include "consumer/kafka/status.h"

typedef struct {
    const char *name;
    InputFormat *input_format; /* outlives every batch of the topic's messages */
} KafkaTopic;

typedef struct KafkaTracker KafkaTracker;

typedef struct {
    const KafkaSettings *settings;
    const char *group; /* as for kafka_fetcher_connect */
    const KafkaTopic *topics;
    size_t topic_count;
    /* The topics are Tidings' own. Only committed transactions are read and no history is skipped,
     * whatever the user's properties say, and their messages are not counted in the status. */
    bool internal;
} KafkaTrackerConfig;

/* Copies what it needs and begins to connect. It tracks no partition yet. Fails with ERROR_USAGE.
 */
KafkaTracker *kafka_tracker_new(const KafkaTrackerConfig *config, GError **error);
void kafka_tracker_free(KafkaTracker *tracker);

/* Returns the connection that fetches. It is borrowed. */
KafkaConnection *kafka_tracker_connection(const KafkaTracker *tracker);

/* Returns the topics' interned names, in a borrowed array. */
GPtrArray *kafka_tracker_topics(const KafkaTracker *tracker);

/* Tracks every partition of the topics, including those that appear later. Each resumes from its
 * entry in `positions`, which the tracker takes over. */
void kafka_tracker_add_all(KafkaTracker *tracker, json_t *positions);

/* Tracks one partition of the topics, which is not yet tracked, from `cursor` on. */
KafkaPartition *kafka_tracker_add(KafkaTracker *tracker, KafkaCursor cursor);

/* Frees the partition, and discards what has been fetched of it but not yet polled. */
void kafka_tracker_remove(KafkaTracker *tracker, KafkaPartition *partition);

/* Returns a borrowed array of the tracked KafkaPartition. */
const GPtrArray *kafka_tracker_partitions(const KafkaTracker *tracker);

/* Applies a probe that has finished, and starts the next if it is due or `urgent`. Call it at least
 * once every KAFKA_TICK. Returns whether a probe had finished. */
bool kafka_tracker_probe(KafkaTracker *tracker, bool urgent);

/* Returns the next new message, which the caller destroys, and moves the cursor of `*partition`
 * past it. It may return NULL before `timeout` is over, and a cursor may have moved even then. */
rd_kafka_message_t *kafka_tracker_poll(KafkaTracker *tracker, int timeout,
                                       KafkaPartition **partition);

/* Returns whether any partition has its `moved` flag set. */
bool kafka_tracker_has_moved(const KafkaTracker *tracker);

/* Has the next probe set the partition's goal anew, to where its log ends then. */
void kafka_tracker_renew_goal(KafkaTracker *tracker, KafkaPartition *partition);

typedef struct {
    bool reachable;    /* a broker answered the latest probe */
    bool has_probed;   /* some probe has found every topic and partition in order */
    bool waiting;      /* some partition waits for a probe before it can be fetched */
    bool reached_goal; /* every partition has been read up to its goal */
    bool confirmed;    /* a probe that began after that has confirmed what was read */
    /* Why some partition is not being read, or NULL. It is valid until the tracker's next use. */
    const GError *error;
} KafkaTrackerState;

KafkaTrackerState kafka_tracker_state(const KafkaTracker *tracker);

/* Updates each partition's end from the latest fetches. Then appends the partitions to `status`,
 * adds to its lag and counters, and notes any throttling. It leaves `caught_up` and `problem`
 * alone. */
void kafka_tracker_measure(KafkaTracker *tracker, KafkaStatus *status);
