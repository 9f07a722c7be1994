/* What all requests to one HTTP server share. */
#pragma once

#include "api/command/command.h"
#include "api/http/auth.h"
#include "api/http/timeouts.h"

#include <microhttpd.h>
#include <semaphore.h>

typedef struct {
    Monitor *monitor;
    AuthPolicy auth;
    Timeouts *timeouts;
    gint64 request_time; /* microseconds to send a request, and again to answer it */
    gint64 idle_time;
    atomic_bool stopping;
    atomic_size_t held_bytes; /* of all bodies */
    sem_t query_slots;              /* to compute a query */
} HttpContext;

/* The callbacks of libmicrohttpd (request.c). `site` and `context` are the HttpContext. */
void http_on_connection(void *context, struct MHD_Connection *connection, void **timer,
                        enum MHD_ConnectionNotificationCode event);
enum MHD_Result http_on_request(void *http, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state);
void http_on_request_end(void *http, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause);
