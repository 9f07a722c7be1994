/* Unpacks gzip with zlib. libarchive does not check its checksum, so a damaged file would be read
 * as other words and other numbers. */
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

/* It borrows `from`. */
void gzip_stream_init(GzipStream *gzip, Stream *from);
void gzip_stream_clear(GzipStream *gzip);
