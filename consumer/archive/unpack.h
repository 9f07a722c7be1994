/* Opens gz, zst, xz, bz2, lz4, zip and tar, known by their contents and nested in any way. */
#pragma once

#include "consumer/archive/stream.h"

/* `name` is the input's, followed by the member's within it. */
typedef bool (*UnpackVisit)(void *context, Stream *stream, const char *name, GError **error);

/* Visits each file in `stream`, or `stream` itself if it is not packed. An error starts with the
 * name of the file. */
bool unpack(Stream *stream, const char *name, UnpackVisit visit, void *context, GError **error);

/* Whether a file in a folder or an archive is there for something else than its records: hidden,
 * a README, a picture, a checksum. */
bool unpack_is_clutter(const char *path);

/* Whether a whole folder is passed over. Other names tell nothing: crawlers name folders after
 * sites, such as abc.com.py. */
bool unpack_is_hidden(const char *name);
