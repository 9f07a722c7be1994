/* Reads a command's one input, whole or in parts. */
#pragma once

#include "api/command/command.h"
#include "base/buffer.h"

#include <stdatomic.h>

/* Appends the input to `bytes`, and sets `name` to a new copy of its name. A missing input counts
 * as empty. `cancelled` and `name` may be NULL. Fails with ERROR_USAGE if there are several inputs,
 * or past LIMIT_HTTP_INPUT_BYTES. */
bool input_read(const ReplayInputs *inputs, const atomic_bool *cancelled, Buffer *bytes,
                char **name, GError **error);

typedef struct {
    /* Borrows a part, and a name for it in messages. */
    bool (*take)(void *context, Slice part, const char *name, GError **error);
    void *context;
} InputPartTaker;

/* Reads a call's one input as messages for ingest_message. A file is one part. A pipe is passed on
 * as it comes, several times a second, and the limit on the size applies to each part. Fails with
 * ERROR_USAGE if the input is empty. */
bool input_read_parts(const Call *call, Corpus corpus, InputPartTaker taker, GError **error);
