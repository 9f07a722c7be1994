/* The process behind `run` and `demo`. It starts the monitor, then the servers, then the live
 * sources, and stops them in the reverse order. A part that ends by itself calls stop_request. */
#pragma once

#include "api/http/server.h"
#include "monitor/monitor.h"

/* Callers may read its members, but not change them. */
typedef struct {
    GArray *topics;     /* of KafkaTopic */
    GPtrArray *watches; /* of Watch: those that --watch gave */
    GPtrArray *sources; /* of LiveSource; empty if the monitor only serves */
    Monitor *monitor;
    Server *server;
    bool until_end;
} Service;

/* `arguments` are those of `run`, and outlive the service. Wrong options fail before anything is
 * opened. */
Service *service_start(const Arguments *arguments, GError **error);

/* Makes everything durable and frees the service, also if that fails. Sets `counts` to what became
 * of the records that its sources read. */
bool service_stop(Service *service, WindowCounts *counts, GError **error);
