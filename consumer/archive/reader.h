/* Cuts a file into chunks at record boundaries. It does not parse the records, so one reader can
 * keep many workers busy. A regular file is always cut in the same places. Only a feed is read
 * whole and parsed here, and its chunks hold the records of its items. */
#pragma once

#include "consumer/archive/chunk.h"
#include "consumer/archive/stream.h"
#include "consumer/feed/feed.h"

typedef struct {
    const Rules *rules;
    bool from_pipe;    /* pass on a partial chunk whenever the input pauses */
    FeedOrigin origin; /* in case the file is a feed */
    /* Receives each chunk, and takes ownership of it even if it fails. */
    bool (*take)(void *context, Chunk *chunk, GError **error);
    void *context;
} ReaderConfig;

/* Reads `stream` to its end. It must already be unpacked. */
bool reader_read(const ReaderConfig *config, Stream *stream, const char *name, GError **error);
