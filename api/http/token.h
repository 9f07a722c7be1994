/* The secret that a monitor asks of its HTTP clients. */
#pragma once

#include "api/command/arguments.h"

/* Sets `token` to a new copy of --token or of what --token-file holds, or to NULL if neither is
 * given. Fails with ERROR_USAGE if it could not go in a header. */
bool token_from(const Arguments *arguments, char **token, GError **error);
