/* Runs a command for an HTTP request. A handler pushes its output and libmicrohttpd pulls, so the
 * handler has a thread of its own, which waits whenever a block is yet to be sent. */
#pragma once

#include "api/http/context.h"

/* What a command's response needs of its request. All of it lasts until the request ends. */
typedef struct {
    struct MHD_Connection *connection;
    ConnectionTimer *timer;
    RequestKind *kind; /* what the admission counts the request as */
    int body;          /* the command's input, or -1 */
    bool has_chunks;   /* false in HTTP/1.0, where closing the connection ends a long reply */
} CommandRequest;

/* Takes `arguments`. A short result gets a status and a length; a long one is streamed. */
enum MHD_Result command_respond(HttpContext *http, const CommandRequest *request,
                                Arguments *arguments);
