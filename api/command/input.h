/* Reads a command's input whole, for the commands that cannot stream it. */
#pragma once

#include "base/buffer.h"
#include "consumer/replay/replay.h"

#include <stdatomic.h>

/* Appends the input to `bytes`, and sets `name` to a new copy of its name. A missing input counts
 * as empty. `cancelled` and `name` may be NULL. Fails with ERROR_USAGE if there are several inputs,
 * or past LIMIT_HTTP_INPUT_BYTES. */
bool input_read(const ReplayInputs *inputs, const atomic_bool *cancelled, Buffer *bytes,
                char **name, GError **error);
