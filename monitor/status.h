/* How a running monitor is doing: a copy of the measurements of all its parts. api/status/ turns it
 * into probes, the `health` command and metrics. */
#pragma once

#include "consumer/kafka/status.h"
#include "consumer/poll/status.h"
#include "monitor/monitor.h"
#include "sink/webhook/webhooks.h"

typedef enum {
    KAFKA_UNUSED,
    KAFKA_CONNECTING, /* the brokers have yet to answer, or to fail to */
    KAFKA_READING,
    KAFKA_HELD_UP, /* KafkaStatus.problem says why */
} KafkaState;

typedef struct {
    double uptime_seconds;
    WindowStatistics window;
    StoreStatistics store;
    char *failure;              /* the storage's fatal error, or NULL */
    char *missing_shard;        /* why a cluster cannot answer queries, or NULL */
    char *damage;               /* which segments are damaged or missing, or NULL */
    char *future_times;         /* a sentence if live stories are dated hours ahead, or NULL */
    GPtrArray *rejected_topics; /* a sentence for each topic whose every message is rejected */

    bool has_sources;
    int64_t lag;    /* messages that wait in the live sources */
    bool caught_up; /* queries and watches see all that waited in the live sources at the start */
    bool has_kafka;
    KafkaStatus kafka;
    PollStatus feeds;

    WatchStats watches;
    Sensitivity sensitivity; /* of the watches that have none of their own */
    bool has_redis;
    RedisStats redis;
    WebhooksStatus webhooks;
} MonitorStatus;

/* Overwrites `status`, which the caller clears. Any thread may call it. */
void monitor_status(Monitor *monitor, MonitorStatus *status);

KafkaState monitor_status_kafka_state(const MonitorStatus *status);

/* Whether `lag` means anything. While Kafka is not being read, more may be waiting than was last
 * seen, so a lag of 0 would be a false assurance. */
bool monitor_status_knows_lag(const MonitorStatus *status);

/* Decides the same from the state of the one source that reads Kafka, and the backend's progress.
 */
bool lag_is_known(const KafkaStatus *kafka, SourceProgress progress);

void monitor_status_clear(MonitorStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MonitorStatus, monitor_status_clear)
