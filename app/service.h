/* The parts of a running monitor, started and stopped in order: data directory, watches and sinks;
 * the servers; the Kafka consumer. A part that ends by itself calls stop_request. */
#pragma once

#include "api/http/server.h"
#include "monitor/monitor.h"

/* --cluster and its kin. */
extern const Parameter cluster_parameters[];

/* Its members are for reading. */
typedef struct {
    GArray *topics;
    KafkaConsumer *consumer; /* NULL if it only serves */
    ClusterNode *node;       /* in its place, in a cluster */
    Monitor *monitor;
    Server *server;
    bool until_end;
} Service;

/* `arguments` are those of `run`, and outlive the service. Wrong options fail before anything is
 * opened. */
Service *service_start(const Arguments *arguments, GError **error);

/* Makes everything durable and frees the service, also if that fails. `counts` is what became of
 * the records that it read from Kafka. */
bool service_stop(Service *service, WindowCounts *counts, GError **error);
