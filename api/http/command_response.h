/* Runs a command for an HTTP request. A handler pushes its output and libmicrohttpd pulls, so the
 * handler has a thread of its own, which waits whenever a block is yet to be sent. */
#pragma once

#include "api/http/context.h"

/* Takes `arguments`. `body` is the command's input, or -1; it stays open until the request ends.
 * A short result gets a status and a length; a long one is streamed. */
enum MHD_Result command_respond(HttpContext *http, struct MHD_Connection *connection,
                                ConnectionTimer *timer, Arguments *arguments, int body);
