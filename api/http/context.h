/* What all requests to one HTTP server share. */
#pragma once

#include "api/http/admission.h"
#include "api/http/auth.h"
#include "api/http/timeouts.h"
#include "api/scheduler/scheduler.h"

#include <microhttpd.h>

typedef struct {
    Monitor *monitor;
    AuthPolicy auth;
    Timeouts *timeouts;
    gint64 request_time; /* microseconds to send a request, and again to answer it */
    gint64 idle_time;    /* microseconds for which a connection may stay silent */
    atomic_bool stopping;
    atomic_size_t held_bytes;       /* the size of all request bodies in memory */
    atomic_size_t peer_query_bytes; /* as `granted` in PeerQuery */
    HttpAdmission admission;
    Scheduler *scheduler; /* the Unix socket uses it too */
} HttpContext;

/* The callbacks of libmicrohttpd (request.c). Their first argument is the HttpContext. */
void http_on_connection(void *context, struct MHD_Connection *connection, void **timer,
                        enum MHD_ConnectionNotificationCode event);
enum MHD_Result http_on_request(void *http, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data,
                                size_t *size, void **state);
void http_on_request_end(void *http, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode cause);
