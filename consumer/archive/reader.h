/* Cuts a file into chunks at the boundaries of its records. It parses nothing, so one reader keeps
 * many workers busy; and a stored file is always cut in the same places. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/stream.h"

typedef struct {
    const Rules *rules;
    bool from_pipe; /* pass on what has come whenever more is slow to follow */
    /* Owns the chunk, also if it fails. */
    bool (*take)(void *context, Chunk *chunk, GError **error);
    void *context;
} ReaderConfig;

/* Reads `stream`, which is not packed, to its end. */
bool reader_read(const ReaderConfig *config, Stream *stream, const char *name, GError **error);
