/* A request's parameters: in its URL, and in a body that is a form or a JSON object. */
#pragma once

#include "api/command/command.h"

#include <microhttpd.h>

/* Both fail with ERROR_USAGE. */
bool form_read_url(struct MHD_Connection *connection, Arguments *arguments, GError **error);
bool form_read_body(Slice body, Arguments *arguments, GError **error);
