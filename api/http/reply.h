/* Replies, each with the headers that keep a browser from misusing it. */
#pragma once

#include "api/command/command.h"

#include <microhttpd.h>

/* Queues `response`, which may be NULL if it could not be made, and releases it. */
enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status,
                           const char *media_type, struct MHD_Response *response);

enum MHD_Result reply_bytes(struct MHD_Connection *connection, unsigned status,
                            const char *media_type, Slice bytes);

/* Replies with {"error": message}, and with the position of `fault` unless that is NULL. */
enum MHD_Result reply_error(struct MHD_Connection *connection, unsigned status, const char *message,
                            const ArgumentFault *fault);

/* The status that an error stands for. */
unsigned reply_status(const GError *error);
