/* Reads the one input of a command that needs it whole. */
#pragma once

#include "base/buffer.h"
#include "consumer/replay.h"

#include <stdatomic.h>

/* Appends it to `bytes`; no input at all is an empty one. `cancelled` may be NULL, and so may
 * `name`, which gets a new string. Fails with ERROR_USAGE for several inputs or past
 * LIMIT_HTTP_INPUT_BYTES. */
bool input_read(const ReplaySource *inputs, const atomic_bool *cancelled, Buffer *bytes,
                char **name, GError **error);
