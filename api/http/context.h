/* What all requests to one HTTP server share. */
#pragma once

#include "api/command/command.h"
#include "api/http/auth.h"
#include "api/http/timeouts.h"

#include <microhttpd.h>
#include <semaphore.h>

typedef struct {
    Monitor *monitor;
    Guard guard;
    Reaper *reaper;
    gint64 request_time; /* microseconds to send a request, and again to answer it */
    gint64 idle_time;
    atomic_bool stopping;
    atomic_size_t held_bytes; /* of all bodies */
    sem_t turns;              /* to compute a query */
} Site;

/* The callbacks of libmicrohttpd (request.c). `site` and `context` are the Site. */
void site_on_connection(void *context, struct MHD_Connection *connection, void **lease,
                        enum MHD_ConnectionNotificationCode event);
enum MHD_Result site_on_request(void *site, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state);
void site_on_request_end(void *site, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause);
