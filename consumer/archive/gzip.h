/* Decompresses gzip with zlib. libarchive does not verify gzip's checksum, so it would silently
 * turn a damaged file into wrong text and numbers. */
#pragma once

#include "consumer/archive/stream.h"

#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"

typedef struct {
    Stream stream;
    Stream *from;
    Buffer block;
    z_stream inflater;
    bool within_member; /* files joined with cat are one stream of several members */
} GzipStream;

/* `from` must outlive the stream. */
void gzip_stream_init(GzipStream *gzip, Stream *from);
void gzip_stream_clear(GzipStream *gzip);
